// The screen of schedules.

import { listSchedules } from "./api.js";
import { setText } from "./controls.js";
import { Rows } from "./rows.js";
import { ScheduleRow } from "./schedule-row.js";

const section = document.querySelector("#schedules");
const rows = new Rows(section.querySelector(".rows"), (name) => new ScheduleRow(name, () => (changes += 1)));

let changes = 0;

export async function refreshSchedules() {
  const changesBefore = changes;
  try {
    const { items } = await listSchedules();
    // This answer may be older than a pause that the page has just made.
    if (changes === changesBefore) show(items, "None yet. Make one with pressrun schedule, or over HTTP.");
  } catch (error) {
    if (error.isOutage) throw error;
    show([], error.message);
  }
}

function show(schedules, whyEmpty) {
  rows.show(schedules.map((schedule) => [schedule.name, schedule]));
  setText(section.querySelector(".empty"), schedules.length ? "" : whyEmpty);
}
