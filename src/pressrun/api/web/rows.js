// Keeps an element's children in step with a list of values, each shown by a view of its own.

export class Rows {
  #views = new Map();
  #list;
  #makeView;

  /** `makeView` takes a key, and gives an object with an `element` and a `show(value)`. */
  constructor(list, makeView) {
    this.#list = list;
    this.#makeView = makeView;
  }

  get keys() {
    return [...this.#views.keys()];
  }

  viewOf(key) {
    return this.#views.get(key);
  }

  /** Takes `[key, value]` pairs. A key that is there twice keeps its first place. */
  show(pairs) {
    const values = new Map(pairs);
    for (const [key, { element }] of this.#views) if (!values.has(key)) this.#remove(element);
    this.#views = new Map([...values.keys()].map((key) => [key, this.#views.get(key) ?? this.#makeView(key)]));
    let next = this.#list.firstElementChild;
    for (const [key, view] of this.#views) {
      view.show(values.get(key));
      // Moving an element drops the focus inside it, so one that is in place is left there.
      if (view.element === next) next = next.nextElementSibling;
      else this.#list.insertBefore(view.element, next);
    }
  }

  #remove(element) {
    if (element.contains(document.activeElement)) {
      this.#list.closest("section")?.querySelector("h2").focus({ preventScroll: true });
    }
    element.remove();
  }
}
