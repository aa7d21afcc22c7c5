// Runs before a page's own scripts, so that their failures fail the print instead of leaving a gap in it.
window.pressrunProblems = [];
addEventListener("error", (event) => pressrunProblems.push(`a script failed: ${event.message}`));
addEventListener("unhandledrejection", (event) => pressrunProblems.push(`a script failed: ${event.reason}`));
addEventListener("securitypolicyviolation", (event) =>
  pressrunProblems.unshift(`a script may not load ${event.blockedURI}`),
);

// On Gotenberg a dialog would hang the print, a new window would escape the page's policy, and every page
// would share one localStorage.
window.alert = window.confirm = window.prompt = window.open = () => null;
Object.defineProperty(window, "localStorage", { value: sessionStorage });
