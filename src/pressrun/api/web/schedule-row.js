// Shows one schedule, and pauses, resumes or triggers it.

import { pauseSchedule, resumeSchedule, triggerSchedule } from "./api.js";
import { addRecent } from "./recent.js";
import { itemsAddress } from "./screens.js";
import { startOnce } from "./starting.js";
import { View } from "./view.js";
import { runTime, scheduleDetail } from "./wording.js";

const RUNS_SHOWN = 3;

export class ScheduleRow extends View {
  #paused;

  constructor(name, onChange) {
    super("#schedule-row");
    this.nameByHeading();
    this.onClick(".pause", async () => {
      this.show(await (this.#paused ? resumeSchedule : pauseSchedule)(name));
      onChange();
    });
    this.onClick(".trigger", async () => {
      addRecent(await startOnce(`schedule.${name}`, (headers) => triggerSchedule(name, headers))).focus();
    });
  }

  show(schedule) {
    const { name, paused, timezone, nextRuns, recentRuns } = schedule;
    const last = recentRuns[0];
    this.#paused = paused;
    this.writeState(paused ? "stopped" : "active", paused ? "Paused" : "Active");
    this.write("h3", name);
    this.write(".origin", scheduleDetail(schedule));
    this.write(".pause", paused ? "Resume" : "Pause");
    this.reveal(".next", nextRuns.length);
    this.writeList(".next ol", nextRuns.slice(0, RUNS_SHOWN).map((moment) => runTime(moment, timezone)));
    this.write(".reason", last?.error && `The run of ${runTime(last.due, timezone)} has not started: ${last.error}`);
    this.link(".last", last?.exportId && itemsAddress(last.exportId));
  }
}
