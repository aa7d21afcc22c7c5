// Follows one export's events. A browser allows six connections to a host for all of its tabs together,
// so a tab holds one stream at most, and none while it is hidden. The other exports are polled.

import { isRunning, learn, refreshStatus, statusOf } from "./statuses.js";

let source = null;
let followed = null;

/** Safe to call with every new status. One that has ended, or null, closes the stream. */
export function follow(status) {
  const wanted = status && isRunning(status) && !document.hidden ? `${status.id} ${status.attempt}` : null;
  if (wanted === followed) return;
  source?.close();
  followed = wanted;
  source = wanted && open(status);
}

function open({ id, attempt, eventsUrl }) {
  const events = new EventSource(eventsUrl);
  for (const state of ["preparing", "rendering", "merging"]) {
    events.addEventListener(state, ({ data }) => {
      const status = statusOf(id);
      if (status?.attempt !== attempt) return;
      // In `preparing`, the counts are of charts.
      const completed = state === "rendering" ? JSON.parse(data).completed : status.completed;
      learn({ ...status, state, completed });
    });
  }
  for (const ending of ["done", "failed"]) {
    events.addEventListener(ending, () => {
      events.close();
      // If this fails, the next poll brings the same status.
      refreshStatus(id).catch(() => {});
    });
  }
  return events;
}

document.addEventListener("visibilitychange", () => document.hidden && follow(null));
