// The form that starts a report with the user's data.

import { listReports, startExport } from "./api.js";
import { onSubmit } from "./controls.js";
import { addRecent } from "./recent.js";

const form = document.querySelector("#export-form");
const { report: choice, data, split } = form.elements;

let reports = null;

export async function loadReportsOnce() {
  if (reports) return;
  reports = (await listReports()).items;
  choice.replaceChildren(...reports.map(({ name }) => new Option(name, name)));
  fitToReport();
}

function fitToReport() {
  const { table, splittable, error } = reports.find(({ name }) => name === choice.value) ?? {};
  data.accept = table ? ".json,.csv,.tsv,.xlsx" : ".json";
  form.querySelector("#data-hint").textContent = table ? "A JSON, CSV, TSV or XLSX file." : "A JSON file.";
  split.disabled = split.parentElement.hidden = !splittable;
  form.querySelector(".problem").textContent = error ?? "";
}

choice.addEventListener("change", fitToReport);
onSubmit(form, async (fields) => addRecent(await startExport(fields)).focus());
