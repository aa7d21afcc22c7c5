// Runs the combined sample, and shows this tab's latest run, after a reload too.

import { getExport, startSample } from "./api.js";
import { Card } from "./card.js";
import { onSubmit } from "./controls.js";
import { addRecent, listedIds } from "./recent.js";
import { learn, onStatus } from "./statuses.js";
import { follow } from "./stream.js";

const STORED_AS = "pressrun.sample";

const section = document.querySelector("#sample");
let card = null;

export const sampleId = () => sessionStorage.getItem(STORED_AS);

/** Other exports may have pushed it off the list, which otherwise keeps it up to date. */
export async function refreshSample() {
  const id = sampleId();
  if (!id || listedIds().includes(id)) return;
  try {
    learn(await getExport(id));
  } catch (error) {
    if (error.status !== 404) throw error;
    if (id !== sampleId()) return;
    sessionStorage.removeItem(STORED_AS);
    card?.element.remove();
    follow(null);
  }
}

onStatus((status) => {
  if (status.id !== sampleId()) return;
  if (card?.id !== status.id) {
    card?.element.remove();
    card = new Card(status.id);
    section.append(card.element);
  }
  card.show(status);
  follow(status);
});

onSubmit(section.querySelector("form"), async (fields) => {
  const status = await startSample(fields);
  sessionStorage.setItem(STORED_AS, status.id);
  addRecent(status);
  card?.element.focus();
});
