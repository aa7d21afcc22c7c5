// Builds elements. Text is only ever given as text.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const shown = new WeakMap();

// Leaves the children alone while the value is the same, so that focus and open parts survive a refresh.
export function fill(parent, value, build) {
  const key = JSON.stringify(value ?? null);
  if (shown.get(parent) === key) return;
  shown.set(parent, key);
  parent.replaceChildren(...build(value));
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
