// Keeps the page up to date: one poll at a time, often while something runs, and never while hidden.

import "./announcements.js";
import { setText } from "./controls.js";
import { loadReportsOnce } from "./export-form.js";
import { showWorkspace } from "./key.js";
import { listedIds, onShowOlder, refreshRecent } from "./recent.js";
import { refreshSample, sampleId } from "./sample.js";
import { isRunning, keepOnly, onStatus, statusOf } from "./statuses.js";

const BUSY_MILLIS = 700;
const IDLE_MILLIS = 4000;

const problem = document.querySelector("#connection-problem");
let wake = () => {};
let hurried = false;

function hurry() {
  hurried = true;
  wake();
}

async function refresh() {
  try {
    await loadReportsOnce();
    await refreshRecent();
    await refreshSample();
    keepOnly([...listedIds(), sampleId()]);
    showWorkspace();
    setText(problem, "");
  } catch (error) {
    setText(problem, `Not up to date; trying again. ${error.message}`);
  }
}

function pause() {
  const busy = listedIds().map(statusOf).some(isRunning);
  return new Promise((resolve) => {
    wake = resolve;
    if (!document.hidden) setTimeout(resolve, busy ? BUSY_MILLIS : IDLE_MILLIS);
  });
}

document.addEventListener("visibilitychange", hurry);
onShowOlder(hurry);
onStatus((status, before) => isRunning(status) && !(before && isRunning(before)) && wake());

async function poll() {
  for (;;) {
    hurried = false;
    await refresh();
    if (!hurried) await pause();
  }
}

poll();
