// Runs before a page's own scripts, so that their failures fail the print instead of leaving a gap in it.
window.pressrunProblems = [];
addEventListener("error", (event) => pressrunProblems.push(`a script failed: ${event.message}`));
addEventListener("unhandledrejection", (event) => pressrunProblems.push(`a script failed: ${event.reason}`));
addEventListener("securitypolicyviolation", (event) =>
  pressrunProblems.unshift(`a script may not load ${event.blockedURI}`),
);
