// The list of the PDF's bookmarks.

import { element, fill } from "./elements.js";
import { goTo } from "./position.js";

const button = document.querySelector("#bookmarks-button");
const panel = document.querySelector("#bookmarks");

export function showBookmarks(bookmarks) {
  button.hidden = bookmarks.length === 0;
  if (button.hidden) setOpen(false);
  fill(panel.querySelector("ul"), bookmarks, () => bookmarks.map(entry));
}

function entry({ title, level, spot }) {
  const link = element("button", { type: "button" }, element("span", {}, title), element("span", { className: "hint" }, spot.page));
  link.style.setProperty("--level", level);
  link.addEventListener("click", () => {
    // Where there is no room beside the pages, the list covers them.
    if (matchMedia("(max-width: 50rem)").matches) close();
    goTo(spot);
  });
  return element("li", {}, link);
}

function setOpen(isOpen) {
  panel.hidden = !isOpen;
  button.ariaExpanded = isOpen;
}

function close() {
  setOpen(false);
  button.focus();
}

button.addEventListener("click", () => setOpen(panel.hidden));
panel.addEventListener("keydown", (event) => {
  const item = event.target.closest("li");
  const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
  if (event.key === "Escape") close();
  if (!next) return;
  event.preventDefault();
  next.firstElementChild.focus();
});
