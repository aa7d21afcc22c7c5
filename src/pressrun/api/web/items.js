// The screen of one export and its items.

import { listItems } from "./api.js";
import { Card } from "./card.js";
import { setText } from "./controls.js";
import { ItemRow } from "./item-row.js";
import { Pager } from "./pager.js";
import { Rows } from "./rows.js";
import { exportOnShow } from "./screens.js";
import { watchSearch } from "./search.js";
import { onForgotten, onStatus, statusOf } from "./statuses.js";

const section = document.querySelector("#items");
const form = section.querySelector("form");
const more = section.querySelector(".more");
const card = new Rows(section.querySelector(".owner"), (id) => new Card(id));
const rows = new Rows(section.querySelector(".rows"), (index) => new ItemRow(exportOnShow(), index));
const pager = new Pager(more, 25);
const search = watchSearch(form, () => pager.restart());

export async function refreshItems() {
  const id = exportOnShow();
  if (!statusOf(id)) return;
  const { key } = search();
  try {
    const items = await pager.read((limit, cursor) =>
      key ? listItems(id, { key, limit, cursor }) : failedFirst(id, limit, cursor),
    );
    if (items) show(items, key ? "No item has that key. It must match exactly." : "There are no items.");
  } catch (error) {
    if (error.isOutage) throw error;
    if (id === exportOnShow()) showOnly(error.message);
  }
}

/** One listing of two: the failed items, and then all of them, where `Rows` drops the repeats. */
async function failedFirst(id, limit, place = { state: "failed" }) {
  const page = await listItems(id, { ...place, limit });
  if (page.nextCursor) return { items: page.items, nextCursor: { ...place, cursor: page.nextCursor } };
  if (!place.state) return page;
  const rest = await failedFirst(id, limit, {});
  return { ...rest, items: [...page.items, ...rest.items] };
}

function show(items, whyEmpty) {
  rows.show(items.map((item) => [item.index, item]));
  setText(section.querySelector(".empty"), items.length ? "" : whyEmpty);
}

function showOnly(message) {
  show([], message);
  more.hidden = true;
}

function showCard(status) {
  card.show(status ? [[status.id, status]] : []);
}

addEventListener("hashchange", () => {
  form.reset();
  pager.restart();
  showOnly("");
  showCard(statusOf(exportOnShow()));
});
onStatus((status) => status.id === exportOnShow() && showCard(status));
onForgotten((id) => {
  if (id !== exportOnShow()) return;
  showCard(null);
  showOnly("There is no such export. It may have expired or been deleted.");
});
