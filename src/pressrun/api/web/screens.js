// Shows the screen that the address names, so that Back, a reload and a copied link all work.

import { hurry } from "./polling.js";

const ITEMS = /^#items\/([0-9a-f-]{36})$/;

export const itemsAddress = (id) => `#items/${id}`;
export const exportOnShow = () => location.hash.match(ITEMS)?.[1];

export function screenOnShow() {
  if (exportOnShow()) return "items";
  return location.hash === "#schedules" ? "schedules" : "home";
}

export function goHome() {
  if (screenOnShow() === "home") return;
  history.pushState(null, "", "#exports");
  show();
}

function show() {
  for (const screen of document.querySelectorAll(".screen")) screen.hidden = screen.id !== screenOnShow();
}

addEventListener("hashchange", () => {
  show();
  document.querySelector(".screen:not([hidden]) h2[tabindex]").focus();
  hurry();
});
show();
