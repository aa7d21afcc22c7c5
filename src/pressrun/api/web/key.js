// Asks for an API key, and keeps it for the life of the tab.

const STORED_AS = "pressrun.key";
const REFUSAL = "That key is not valid.";

const form = document.querySelector("#key-form");
const problem = form.querySelector(".problem");
const forget = document.querySelector("#forget-key");
const workspace = document.querySelector("#workspace");

let question = null;

export const storedKey = () => sessionStorage.getItem(STORED_AS);

/** Resolves once there is another key to try. Calls that are refused together share one question. */
export async function askForKey(refused) {
  if (refused !== storedKey()) return;
  question ??= ask(refused).finally(() => (question = null));
  await question;
}

/** Call it when the server has answered, and so needs no other key. */
export function showWorkspace() {
  if (question) return;
  const wasAsking = !form.hidden;
  form.hidden = true;
  form.reset();
  workspace.hidden = false;
  forget.hidden = !storedKey();
  if (wasAsking) workspace.querySelector(".screen:not([hidden]) :is(input, h2[tabindex])").focus();
}

function ask(refused) {
  sessionStorage.removeItem(STORED_AS);
  problem.textContent = refused ? REFUSAL : "";
  workspace.hidden = forget.hidden = true;
  form.hidden = false;
  form.elements.key.focus();
  form.elements.key.select();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      const key = form.elements.key.value.trim();
      // A header cannot carry other characters.
      const sendable = /^[ -~]+$/.test(key);
      problem.textContent = sendable ? "" : REFUSAL;
      if (!sendable) return;
      sessionStorage.setItem(STORED_AS, key);
      resolve();
    };
  });
}

forget.addEventListener("click", () => {
  sessionStorage.clear();
  location.reload();
});
