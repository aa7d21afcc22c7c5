// The reports that the server offers.

import { listReports } from "./api.js";

const listeners = [];
let reports = [];

export const reportNamed = (name) => reports.find((report) => report.name === name);

/** `listener` gets the reports' names whenever any report has changed. */
export function onReports(listener) {
  listeners.push(listener);
}

export async function refreshReports() {
  const { items } = await listReports();
  if (JSON.stringify(items) === JSON.stringify(reports)) return;
  reports = items;
  for (const listener of listeners) listener(items.map(({ name }) => name));
}
