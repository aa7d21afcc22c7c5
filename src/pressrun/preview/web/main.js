// Follows the server's stream of views, and shows each.

import { showFault, showWarnings } from "./notes.js";
import { showPages } from "./pages.js";

const STATES = {
  starting: "Starting",
  exporting: "Exporting",
  done: "Up to date",
  failed: "Error",
  stopped: "Not connected",
};

let views = null;

function show({ report, state, proof, fault }) {
  const title = proof?.title || report;
  const count = proof?.pages.length;
  document.title = `${title} · Pressrun preview`;
  document.querySelector("h1").textContent = title;
  document.querySelector("#count").textContent = proof ? `${count} page${count === 1 ? "" : "s"}` : "";
  document.querySelector("#pdf").hidden = !proof;
  document.querySelector("#waiting").hidden = Boolean(proof || fault);
  showState(state);
  if (proof) showPages(proof);
  showFault(fault, Boolean(proof));
  showWarnings(proof?.warnings ?? []);
}

function showState(state) {
  const badge = document.querySelector("#state");
  if (badge.dataset.state === state) return;
  badge.dataset.state = state;
  badge.textContent = STATES[state];
}

// A hidden tab gives up its stream, since a browser allows only six connections to a host.
function connectWhileVisible() {
  views?.close();
  if (document.hidden) return;
  views = new EventSource("/views");
  views.addEventListener("message", ({ data }) => show(JSON.parse(data)));
  views.addEventListener("error", () => showState("stopped"));
}

document.addEventListener("visibilitychange", connectWhileVisible);
connectWhileVisible();
