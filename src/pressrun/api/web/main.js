// Keeps the page up to date: the exports often while something runs, and the rest at leisure.

import "./announcements.js";
import "./export-form.js";
import "./running.js";
import { refreshReports } from "./catalog.js";
import { refreshItems } from "./items.js";
import { showWorkspace } from "./key.js";
import { refreshOutage, showStaleness } from "./notice.js";
import { poll } from "./polling.js";
import { listedIds, refreshRecent } from "./recent.js";
import { sampleId } from "./sample.js";
import { refreshSchedules } from "./schedules.js";
import { exportOnShow, screenOnShow } from "./screens.js";
import { keepOnly, refreshStatus, runningStatuses } from "./statuses.js";

const BUSY_MILLIS = 700;
const IDLE_MILLIS = 4000;

let reportsDueAt = 0;

const pinnedIds = () => [sampleId(), exportOnShow()].filter(Boolean);

async function refresh() {
  try {
    if (performance.now() >= reportsDueAt) {
      await refreshReports();
      reportsDueAt = performance.now() + IDLE_MILLIS;
    }
    await refreshRecent();
    showWorkspace();
    await refreshUnlisted();
    keepOnly([...listedIds(), ...pinnedIds()]);
    if (screenOnShow() === "items") await refreshItems();
    if (screenOnShow() === "schedules") await refreshSchedules();
    showStaleness(null);
  } catch (error) {
    showStaleness(error);
  }
}

/** Newer exports or a filter may keep these off the list, which otherwise keeps them up to date. */
async function refreshUnlisted() {
  const ids = new Set([...pinnedIds(), ...runningStatuses().map(({ id }) => id)]);
  for (const id of listedIds()) ids.delete(id);
  for (const id of ids) await refreshStatus(id);
}

poll(refresh, () => (runningStatuses().length ? BUSY_MILLIS : IDLE_MILLIS));
// A poll of its own, as the other may be waiting for the very thing that is down.
poll(refreshOutage, () => IDLE_MILLIS);
