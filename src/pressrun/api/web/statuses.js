// The latest that is known of each export. Polls, streams and buttons all report here, in any order.

import { getExport } from "./api.js";

const STAGES = ["queued", "preparing", "rendering", "merging"];

const known = new Map();
const listeners = [];
const forgetListeners = [];

export const isRunning = (status) => STAGES.includes(status.state);
export const canRetry = (status) => !isRunning(status) && (status.state !== "done" || status.failedItems > 0);
export const statusOf = (id) => known.get(id);
export const runningStatuses = () => [...known.values()].filter(isRunning);

/** `listener` gets each new status, and the one before it if there was one. */
export function onStatus(listener) {
  listeners.push(listener);
}

/** `listener` gets the id of each export that has expired or been deleted, or is not this key's. */
export function onForgotten(listener) {
  forgetListeners.push(listener);
}

export function learn(status) {
  const before = known.get(status.id);
  if (before && isBehind(status, before)) return;
  known.set(status.id, status);
  for (const listener of listeners) listener(status, before);
}

export async function refreshStatus(id) {
  try {
    learn(await getExport(id));
  } catch (error) {
    if (error.status !== 404) throw error;
    known.delete(id);
    for (const listener of forgetListeners) listener(id);
  }
}

/** Running exports are kept too. */
export function keepOnly(ids) {
  const wanted = new Set(ids);
  for (const [id, status] of known) if (!wanted.has(id) && !isRunning(status)) known.delete(id);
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
