// A form that narrows a list as the user types or chooses.

const TYPING_MILLIS = 250;

/** Calls `listener` when the search has changed, and returns a function that gives its fields by name. */
export function watchSearch(form, listener) {
  let timer;
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(listener, TYPING_MILLIS);
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  return () => Object.fromEntries(new FormData(form));
}
