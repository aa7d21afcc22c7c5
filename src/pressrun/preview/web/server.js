// Talks to the preview: single requests, and the stream of views.

const SILENCE_MILLIS = 10_000;
const PATIENCE_MILLIS = 60_000;

// Gives null if it fails.
export async function ask(path, { method = "GET", body } = {}) {
  try {
    const response = await fetch(path, {
      method,
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MILLIS),
    });
    if (!response.ok) return null;
    return response.status === 204 ? true : await response.json();
  } catch {
    return null;
  }
}

// `onLost` is called whenever the last view can no longer be trusted.
export function followViews(onView, onLost) {
  let views = null;
  let silence = null;

  function expectMore() {
    clearTimeout(silence);
    silence = setTimeout(() => {
      onLost("stopped");
      connect();
    }, SILENCE_MILLIS);
  }

  function connect() {
    views?.close();
    clearTimeout(silence);
    // A hidden tab gives up its stream, since a browser allows only six connections to a host.
    if (document.hidden) return onLost("connecting");
    views = new EventSource("/views");
    views.addEventListener("message", ({ data }) => {
      expectMore();
      onView(JSON.parse(data));
    });
    views.addEventListener("pulse", expectMore);
    views.addEventListener("error", () => onLost("stopped"));
    expectMore();
  }

  document.addEventListener("visibilitychange", connect);
  connect();
}
