// The panel with the error, its source lines, and the warnings.

const faultPanel = document.querySelector("#fault");
const warningsPanel = document.querySelector("#warnings");

const listItem = (text) => Object.assign(document.createElement("li"), { textContent: text });

export function showFault(fault, hasPages) {
  const { message = "", excerpt } = fault ?? {};
  faultPanel.hidden = !fault;
  faultPanel.querySelector("h2").textContent = excerpt ? `${excerpt.file}, line ${excerpt.line}` : "The export failed";
  faultPanel.querySelector(".hint").hidden = !hasPages;

  const alert = faultPanel.querySelector("[role=alert]");
  // A screen reader reads an alert out each time that it is set.
  if (alert.textContent !== message) alert.textContent = message;

  const source = faultPanel.querySelector("ol");
  source.hidden = !excerpt;
  source.replaceChildren(...(excerpt?.lines ?? []).map((text, place) => sourceLine(text, place, excerpt)));
}

function sourceLine(text, place, { firstLine, line }) {
  const item = listItem(text);
  item.value = firstLine + place;
  if (item.value === line) item.setAttribute("aria-current", "true");
  return item;
}

export function showWarnings(warnings) {
  warningsPanel.hidden = warnings.length === 0;
  warningsPanel.querySelector("summary").textContent = `${warnings.length} warning${warnings.length === 1 ? "" : "s"}`;
  warningsPanel.querySelector("ul").replaceChildren(...warnings.map(listItem));
}
