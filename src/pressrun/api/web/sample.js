// Runs the combined sample, and shows this tab's latest run, after a reload too.

import { startSample } from "./api.js";
import { Card } from "./card.js";
import { onSubmit } from "./controls.js";
import { addRecent } from "./recent.js";
import { Rows } from "./rows.js";
import { startOnce } from "./starting.js";
import { onForgotten, onStatus } from "./statuses.js";
import { follow } from "./stream.js";

const STORED_AS = "pressrun.sample";

const section = document.querySelector("#sample");
const latest = new Rows(section.querySelector(".rows"), (id) => new Card(id));

export const sampleId = () => sessionStorage.getItem(STORED_AS);

onStatus((status) => {
  if (status.id !== sampleId()) return;
  latest.show([[status.id, status]]);
  follow(status);
});

onForgotten((id) => {
  if (id !== sampleId()) return;
  sessionStorage.removeItem(STORED_AS);
  latest.show([]);
  follow(null);
});

onSubmit(section.querySelector("form"), async (fields) => {
  const status = await startOnce("sample", (headers) => startSample(fields, headers));
  sessionStorage.setItem(STORED_AS, status.id);
  addRecent(status);
  latest.viewOf(status.id)?.element.focus();
});
