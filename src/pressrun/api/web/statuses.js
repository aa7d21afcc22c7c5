// The latest that is known of each export. Polls, streams and buttons all report here, in any order.

const STAGES = ["queued", "preparing", "rendering", "merging"];

const known = new Map();
const listeners = [];

export const isRunning = (status) => STAGES.includes(status.state);
export const statusOf = (id) => known.get(id);

/** `listener` gets each new status, and the one before it if there was one. */
export function onStatus(listener) {
  listeners.push(listener);
}

export function learn(status) {
  const before = known.get(status.id);
  if (before && isBehind(status, before)) return;
  known.set(status.id, status);
  for (const listener of listeners) listener(status, before);
}

export function keepOnly(ids) {
  for (const id of known.keys()) if (!ids.includes(id)) known.delete(id);
}

function isBehind(status, other) {
  const stage = (each) => (isRunning(each) ? STAGES.indexOf(each.state) : STAGES.length);
  const lead =
    Date.parse(status.createdAt) - Date.parse(other.createdAt) ||
    status.attempt - other.attempt ||
    stage(status) - stage(other) ||
    status.completed - other.completed;
  return lead < 0;
}
