// The list of exports, with its filters.

import { listExports } from "./api.js";
import { Card } from "./card.js";
import { onReports } from "./catalog.js";
import { setOptions, setText } from "./controls.js";
import { Pager } from "./pager.js";
import { Rows } from "./rows.js";
import { goHome } from "./screens.js";
import { watchSearch } from "./search.js";
import { learn, onForgotten, onStatus, statusOf } from "./statuses.js";

const section = document.querySelector("#recent");
const form = section.querySelector("form");
const more = section.querySelector(".more");
const cards = new Rows(section.querySelector(".rows"), (id) => new Card(id));
const pager = new Pager(more, 10);
const filters = watchSearch(form, () => pager.restart());
const reportsSeen = new Set();

export const listedIds = () => cards.keys;

export async function refreshRecent() {
  const query = filters();
  const statuses = await pager.read((limit, cursor) => listExports({ ...query, limit, cursor }));
  if (!statuses) return;
  statuses.forEach(learn);
  offerReports(statuses.map((status) => status.report));
  arrange(statuses.map((status) => status.id));
}

/** Puts a new export at the top, where no filter hides it, and returns its element. */
export function addRecent(status) {
  form.reset();
  pager.outdate();
  goHome();
  learn(status);
  if (!cards.viewOf(status.id)) arrange([status.id, ...listedIds()]);
  return cards.viewOf(status.id).element;
}

function arrange(ids) {
  cards.show(ids.map((id) => [id, statusOf(id)]));
  setText(section.querySelector(".empty"), ids.length ? "" : whyEmpty());
}

function whyEmpty() {
  if (!more.hidden) return "None among the newer exports. Show older ones to look further.";
  if (Object.values(filters()).some(Boolean)) return "No export matches.";
  return "None yet. Run the sample, or export a report of your own.";
}

/** The catalog lacks a report that was given by its path, or has been removed since. */
function offerReports(names) {
  for (const name of names) reportsSeen.add(name);
  setOptions(form.elements.report, [...reportsSeen].sort());
}

onReports(offerReports);
onForgotten((id) => arrange(listedIds().filter((each) => each !== id)));
onStatus((status) => cards.viewOf(status.id)?.show(status));
