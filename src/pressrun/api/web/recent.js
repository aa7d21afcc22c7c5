// The list of recent exports.

import { listExports } from "./api.js";
import { Card } from "./card.js";
import { learn, onStatus, statusOf } from "./statuses.js";

const STEP = 10;
const LONGEST_PAGE = 200;

const section = document.querySelector("#recent");
const list = section.querySelector(".exports");
const more = section.querySelector(".more");
const cards = new Map();

let limit = STEP;
let added = 0;

export const listedIds = () => [...cards.keys()];

export async function refreshRecent() {
  const addedBefore = added;
  const { items, nextCursor } = await listExports(limit);
  // This answer may be older than an export that the page has just started.
  if (added !== addedBefore) return;
  items.forEach(learn);
  arrange(items.map((status) => status.id));
  more.hidden = !nextCursor || limit >= LONGEST_PAGE;
}

/** Puts a new export at the top, and returns its element. */
export function addRecent(status) {
  added += 1;
  learn(status);
  if (!cards.has(status.id)) arrange([status.id, ...[...list.children].map((each) => each.dataset.id)]);
  return cards.get(status.id).element;
}

export function onShowOlder(refresh) {
  more.addEventListener("click", () => {
    limit = Math.min(limit + STEP, LONGEST_PAGE);
    list.lastElementChild?.focus();
    refresh();
  });
}

function arrange(ids) {
  for (const [id, { element }] of cards) {
    if (ids.includes(id)) continue;
    if (element.contains(document.activeElement)) section.querySelector("h2").focus({ preventScroll: true });
    element.remove();
    cards.delete(id);
  }
  ids.forEach((id, place) => {
    if (!cards.has(id)) cards.set(id, new Card(id));
    const card = cards.get(id);
    card.show(statusOf(id));
    // Moving an element drops the focus inside it, so one that is in place is left there.
    if (list.children[place] !== card.element) list.insertBefore(card.element, list.children[place] ?? null);
  });
  section.querySelector(".empty").hidden = ids.length > 0;
}

onStatus((status) => cards.get(status.id)?.show(status));
