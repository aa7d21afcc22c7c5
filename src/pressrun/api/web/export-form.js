// The form that starts a report with the user's data.

import { startExport } from "./api.js";
import { onReports, reportNamed } from "./catalog.js";
import { refuseChangedFiles } from "./chosen-files.js";
import { onSubmit, setOptions, setText } from "./controls.js";
import { addRecent } from "./recent.js";
import { gatherParams, showParams, showTables } from "./report-fields.js";
import { startOnce } from "./starting.js";

const form = document.querySelector("#export-form");
const { report: choice, data, items } = form.elements;

let fittedTo;

function fitToReport() {
  const report = reportNamed(choice.value);
  const { name, table, tables, params, splittable, error } = report ?? {};
  data.accept = table ? ".json,.csv,.tsv,.xlsx" : ".json";
  data.required = !(tables?.length || (splittable && items.value));
  setText(form.querySelector("#data-hint"), dataHint(table, tables));
  if (JSON.stringify(report) === fittedTo) return;
  fittedTo = JSON.stringify(report);
  // A report that is half edited is broken for a moment, which must not cost what has been filled in.
  if (!error || form.dataset.report !== name) {
    form.dataset.report = name;
    showTables(name, tables);
    showParams(name, params);
    for (const part of form.querySelectorAll(".for-items")) part.disabled = part.hidden = !splittable;
  }
  setText(form.querySelector(".problem"), error ?? "");
}

function dataHint(table, tables) {
  if (tables?.length) return "Optional. A JSON file, or a workbook with a sheet for each table.";
  return table ? "A JSON, CSV, TSV or XLSX file." : "A JSON file.";
}

onReports((names) => {
  setOptions(choice, names);
  fitToReport();
});
for (const control of [choice, items]) control.addEventListener("change", fitToReport);

onSubmit(form, async (fields) => {
  gatherParams(fields);
  await refuseChangedFiles(form);
  try {
    addRecent(await startOnce("export", (headers) => startExport(fields, headers))).focus();
  } catch (error) {
    // A file may also change while it is being sent.
    if (error.isOutage) await refuseChangedFiles(form);
    throw error;
  }
});
