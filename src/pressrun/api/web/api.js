// Calls the HTTP API, with a key where the server wants one.

import { askForKey, storedKey } from "./key.js";

class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function call(method, path, { body, headers, timeout } = {}) {
  for (;;) {
    const key = storedKey();
    const authorization = key ? { Authorization: `Bearer ${key}` } : {};
    let response;
    try {
      response = await fetch(path, {
        method,
        body,
        headers: { ...headers, ...authorization },
        signal: timeout && AbortSignal.timeout(timeout),
        cache: "no-store",
      });
    } catch {
      // A browser gives the same error for a chosen file that has changed on disk since.
      const advice = body instanceof FormData ? " If a file has changed, choose it again." : "";
      throw new ApiError(`The server cannot be reached.${advice}`);
    }
    const answer = await response.json().catch(() => null);
    if (response.ok && answer) return answer;
    if (response.status !== 401) {
      throw new ApiError(answer?.detail ?? `The server answered ${response.status}.`, response.status);
    }
    await askForKey(key);
  }
}

// A read that hangs would stop the page's updates for good.
const read = (path) => call("GET", path, { timeout: 20_000 });

export const listReports = () => read("/api/reports");
export const listExports = (limit) => read(`/api/exports?limit=${limit}`);
export const getExport = (id) => read(`/api/exports/${id}`);
export const startSample = (fields) => call("POST", `/api/combined-reports?${new URLSearchParams(fields)}`);
export const startExport = (fields) => call("POST", "/api/exports", { body: fields });
export const retryExport = (id) => call("POST", `/api/exports/${id}/retry`);
export const cancelExport = (id) =>
  call("POST", `/api/exports/${id}/cancel`, {
    body: JSON.stringify({ reason: "cancelled from the web page" }),
    headers: { "Content-Type": "application/json" },
  });
