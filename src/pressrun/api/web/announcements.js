// Tells a screen reader when an export begins again or ends. Every step between would be chatter.

import { isRunning, onStatus } from "./statuses.js";
import { failures, stateName, titleOf } from "./wording.js";

const MOST_KEPT = 10;
const log = document.querySelector("#announcements");

onStatus((status, before) => {
  if (!before || (isRunning(status) === isRunning(before) && status.attempt === before.attempt)) return;
  const line = document.createElement("p");
  line.textContent = `${titleOf(status)}: ${stateName(status)}. ${status.reason ?? failures(status)}`;
  log.append(line);
  if (log.children.length > MOST_KEPT) log.firstElementChild.remove();
});
