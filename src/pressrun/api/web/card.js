// Shows one export. It is changed in place, so that focus and an open list of warnings last.

import { cancelExport, retryExport } from "./api.js";
import { setText, whileBusy } from "./controls.js";
import { isRunning, learn } from "./statuses.js";
import { counted, detail, origin, stateName } from "./wording.js";

const template = document.querySelector("#export-card");
let cardsMade = 0;

export class Card {
  element = template.content.firstElementChild.cloneNode(true);

  constructor(id) {
    this.id = this.element.dataset.id = id;
    const heading = (this.#part("h3").id = `export-${++cardsMade}`);
    for (const named of [this.element, this.#part("progress")]) named.setAttribute("aria-labelledby", heading);
    for (const action of this.#part(".actions").children) action.setAttribute("aria-describedby", heading);
    this.#onClick(".cancel", cancelExport);
    this.#onClick(".retry", retryExport);
  }

  show(status) {
    const running = isRunning(status);
    this.element.dataset.state = this.#part(".state").dataset.state = status.state;
    setText(this.#part("h3"), status.title || status.report);
    setText(this.#part(".state"), stateName(status));
    setText(this.#part(".origin"), origin(status));
    setText(this.#part(".detail"), detail(status));
    setText(this.#part(".reason"), status.reason ?? "");
    Object.assign(this.#part("progress"), { max: status.total, value: status.completed });
    this.#showWarnings(status.warnings);
    this.#reveal("progress", running);
    this.#reveal(".reason", status.reason);
    this.#reveal(".cancel", running);
    this.#reveal(".retry", !running && status.state !== "done");
    this.#link(".download", status.downloadUrl);
    this.#link(".temporal", status.temporalUrl);
  }

  #showWarnings(warnings) {
    this.#reveal(".warnings", warnings.length);
    setText(this.#part("summary"), counted(warnings.length, "warning"));
    const list = this.#part(".warnings ul");
    if (list.textContent === warnings.join("")) return;
    list.replaceChildren(...warnings.map((text) => Object.assign(document.createElement("li"), { textContent: text })));
  }

  #onClick(selector, request) {
    const button = this.#part(selector);
    const act = async () => learn(await request(this.id));
    button.addEventListener("click", () => whileBusy(button, this.#part(".problem"), act));
  }

  #link(selector, url) {
    this.#reveal(selector, url);
    if (url) this.#part(selector).href = url;
  }

  #reveal(selector, wanted) {
    const part = this.#part(selector);
    // A hidden button would drop the focus, and the keyboard would start again from the top.
    if (!wanted && part.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    part.hidden = !wanted;
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }
}
