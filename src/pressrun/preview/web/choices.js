// The menus for the item and the locale.

import { element, fill } from "./elements.js";
import { ask } from "./server.js";

// Between them: both directions of writing, several scripts, and the common ways to write numbers and dates.
const OTHER_LOCALES = ["ar-EG", "de-CH", "de-DE", "en-GB", "en-IN", "en-US", "es-ES", "fr-FR", "he-IL", "ja-JP", "pt-BR", "zh-CN"];

const itemMenu = document.querySelector("#item");
const localeMenu = document.querySelector("#locale");
let shownChoice = {};
let sending = Promise.resolve();
let unsent = 0;

const option = (value, text = value) => element("option", { value }, text);
const group = (label, locales) => (locales.length ? [element("optgroup", { label }, ...locales.map((each) => option(each)))] : []);

export function showChoices({ items, locales, needsItem }, choice) {
  itemMenu.hidden = items.length === 0;
  fill(itemMenu, [items, needsItem], () => [
    ...(needsItem ? [] : [option("", "All items")]),
    ...items.map((label, place) => option(place + 1, label ? `${place + 1}: ${label}` : `Item ${place + 1}`)),
  ]);
  const others = [...new Set([...OTHER_LOCALES, choice.locale])].filter((each) => each && !locales.includes(each));
  fill(localeMenu, [locales, others], () => [
    option("", "Own locale"),
    ...group("In this report", locales),
    ...group("Others", others),
  ]);
  shownChoice = choice;
  if (unsent === 0) select(choice);
}

function select({ item, locale }) {
  itemMenu.value = item ?? "";
  localeMenu.value = locale ?? "";
}

// One at a time, since arrow keys make choices quickly and the last must win.
function choose() {
  const body = { item: Number(itemMenu.value) || null, locale: localeMenu.value || null };
  unsent += 1;
  sending = sending.then(async () => {
    const arrived = await ask("/choice", { method: "PUT", body });
    unsent -= 1;
    if (!arrived && unsent === 0) select(shownChoice);
  });
}

document.querySelector("#choices").addEventListener("change", choose);
