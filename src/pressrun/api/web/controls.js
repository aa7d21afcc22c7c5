// What buttons and forms do while they wait for the server.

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
  } finally {
    button.removeAttribute("aria-disabled");
  }
}

export function onSubmit(form, send) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(form.querySelector("button"), form.querySelector(".problem"), () => send(new FormData(form)));
  });
}

/** Leaves unchanged text alone, so that a selection in it lasts and an alert is not read out again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
