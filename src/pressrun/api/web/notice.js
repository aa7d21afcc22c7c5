// Says what is down, and what that means for the exports.

import { checkReadiness } from "./api.js";
import { clearOutageErrors, setText } from "./controls.js";

const SAFE = "Exports that have started are safe. They go on when it is back, unless their timeout passes first.";

const notice = document.querySelector("#connection-problem");
let outage = "";
let staleness = "";

/** Asks the server about Temporal, the store and the engine. Lists are still answered while some are down. */
export async function refreshOutage() {
  try {
    await checkReadiness();
    outage = "";
  } catch (error) {
    outage = error.status === 503 ? `${error.message}\n${SAFE}` : "";
  }
  show();
}

/** Takes the error that stopped the page's latest update, or null. */
export function showStaleness(error) {
  staleness = error ? `Not up to date; trying again. ${error.message}${error.isOutage ? `\n${SAFE}` : ""}` : "";
  show();
}

function show() {
  const text = outage || staleness;
  if (notice.textContent && !text) clearOutageErrors();
  setText(notice, text);
}
