// A copy of one of the page's templates. It is changed in place, so that focus and typed text last.

import { setText, whileBusy } from "./controls.js";
import { counted } from "./wording.js";

let idsMade = 0;

export class View {
  constructor(templateSelector) {
    this.element = document.querySelector(templateSelector).content.firstElementChild.cloneNode(true);
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  /** Points an ARIA `attribute` of each of `elements` at a part. */
  relate(elements, attribute, selector) {
    const id = (this.part(selector).id ||= `part-${++idsMade}`);
    for (const element of elements) element.setAttribute(attribute, id);
  }

  /** Lets a screen reader tell one row, and its buttons, from the next. */
  nameByHeading() {
    this.relate([this.element], "aria-labelledby", "h3");
    this.relate(this.part(".actions").children, "aria-describedby", "h3");
  }

  /** A part with no text is hidden. */
  write(selector, text) {
    setText(this.part(selector), text ?? "");
    this.reveal(selector, text);
  }

  writeState(state, name) {
    this.element.dataset.state = this.part(".state").dataset.state = state;
    this.write(".state", name);
  }

  writeList(selector, texts) {
    const list = this.part(selector);
    if (list.textContent === texts.join("")) return;
    list.replaceChildren(...texts.map((text) => Object.assign(document.createElement("li"), { textContent: text })));
  }

  writeWarnings(warnings) {
    this.reveal(".warnings", warnings.length);
    this.write(".warnings summary", counted(warnings.length, "warning"));
    this.writeList(".warnings ul", warnings);
  }

  link(selector, url) {
    this.reveal(selector, url);
    if (url) this.part(selector).href = url;
  }

  reveal(selector, wanted) {
    const part = this.part(selector);
    // A hidden button would drop the focus, and the keyboard would start again from the top.
    if (!wanted && part.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    part.hidden = !wanted;
  }

  onClick(selector, work) {
    const button = this.part(selector);
    button.addEventListener("click", () => whileBusy(button, this.part(".problem"), work));
  }
}
