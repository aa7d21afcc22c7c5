// The badge. It says "Up to date" only while the preview says so and the pictures in view are of its PDF.

const LABELS = {
  starting: "Starting",
  connecting: "Connecting",
  exporting: "Exporting",
  drawing: "Drawing",
  undrawn: "Page not drawn",
  done: "Up to date",
  failed: "Error",
  stopped: "Not connected",
};

const badge = document.querySelector("#state");
const parts = { server: "starting", layout: "done", pictures: "done" };

export function showState(changes) {
  Object.assign(parts, changes);
  const state = Object.values(parts).find((each) => each !== "done") ?? "done";
  if (badge.dataset.state === state) return;
  badge.dataset.state = state;
  badge.textContent = LABELS[state];
  document.body.classList.toggle("outdated", state !== "done" && state !== "undrawn");
  document.querySelector("#lost").hidden = state !== "stopped";
}
