// Exports, items and schedules in words.

const STATES = {
  pending: "Pending",
  queued: "Queued",
  preparing: "Preparing",
  rendering: "Rendering",
  merging: "Merging",
  done: "Done",
  failed: "Failed",
  cancelled: "Cancelled",
};
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const stateName = ({ state }) => STATES[state];
export const titleOf = (status) => status.title || status.report;
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const progress = (status) => `${status.completed.toLocaleString("en")} of ${counted(status.total, "section")}`;
export const failures = (status) => (status.failedItems ? `${counted(status.failedItems, "item")} failed.` : "");

export function origin(status) {
  const attempt = status.attempt > 1 && `attempt ${status.attempt}`;
  const tenant = status.tenant && `tenant ${status.tenant}`;
  const schedule = status.schedule && `schedule ${status.schedule}`;
  return joined(status.report, status.reference, tenant, schedule, time(status.createdAt), attempt, status.id.slice(0, 8));
}

/** What an ended export has left in the store, and for how long. */
export function keeping({ filename, expiresAt }) {
  const type = filename && (filename.toLowerCase().endsWith(".zip") ? "ZIP" : "PDF");
  return joined(filename, type, expiresAt && `expires ${time(expiresAt)}`);
}

export function itemDetail({ index, key, filename, pages, bytes }) {
  const file = filename && joined(filename, counted(pages, "page"), size(bytes));
  return joined(`item ${index}`, key !== null && `key ${key}`, file);
}

export const scheduleDetail = ({ cron, timezone, export: { report } }) => joined(report, cron, timezone);

/** In the schedule's own time zone, where it agrees with the cron expression. */
export function runTime(moment, timeZone) {
  return new Date(moment).toLocaleString(undefined, { dateStyle: "full", timeStyle: "short", timeZone });
}

export function detail(status) {
  const sections = progress(status);
  switch (status.state) {
    case "queued":
      return joined(sections, "waiting for a worker");
    case "preparing":
      return joined(sections, "drawing charts");
    case "rendering":
      return sections;
    case "merging":
      return joined(sections, "joining the pages");
    case "done": {
      const reused = status.sectionsReused > 0 && `${counted(status.sectionsReused, "section")} reused`;
      return joined(counted(status.pages, "page"), size(status.bytes), duration(status.elapsedMillis), reused);
    }
    default:
      return joined(sections, status.stage && `stopped while ${status.stage}`);
  }
}

const joined = (...parts) => parts.filter(Boolean).join(" · ");
const time = (moment) => TIME.format(new Date(moment));
const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

function duration(millis) {
  const seconds = Math.round(millis / 1000);
  return seconds < 60 ? `${(millis / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
