// What buttons and forms do while they wait for the server, and how long their errors stay.

import { hurry } from "./polling.js";

/** Runs `work` unless the button is busy already, and shows any error in `problem`. */
export async function whileBusy(button, problem, work) {
  // Not `disabled`, which would take the keyboard's focus away.
  if (button.hasAttribute("aria-disabled")) return;
  button.setAttribute("aria-disabled", "true");
  problem.textContent = "";
  try {
    await work();
  } catch (error) {
    problem.textContent = error.message;
    problem.toggleAttribute("data-outage", Boolean(error.isOutage));
  } finally {
    button.removeAttribute("aria-disabled");
    hurry();
  }
}

export function onSubmit(form, send) {
  const problem = form.querySelector(".problem");
  form.addEventListener("input", () => setText(problem, ""));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(form.querySelector("button"), problem, () => send(new FormData(form)));
  });
}

export function clearOutageErrors() {
  for (const problem of document.querySelectorAll(".problem[data-outage]")) setText(problem, "");
}

/** Leaves unchanged text alone, so that a selection in it lasts and an alert is not read out again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Offers `names` in a `select`, after any option that has no value. It keeps the choice, and an open menu. */
export function setOptions(select, names) {
  const offered = [...select.options].filter((option) => option.value);
  if (offered.length === names.length && offered.every((option, place) => option.value === names[place])) return;
  const chosen = select.value;
  for (const option of offered) option.remove();
  select.append(...names.map((name) => new Option(name, name, false, name === chosen)));
}
