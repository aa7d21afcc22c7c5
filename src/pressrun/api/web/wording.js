// An export's status in words.

const STATES = {
  queued: "Queued",
  preparing: "Preparing",
  rendering: "Rendering",
  merging: "Merging",
  done: "Done",
  failed: "Failed",
  cancelled: "Cancelled",
};
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const stateName = (status) => STATES[status.state];
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function origin(status) {
  const attempt = status.attempt > 1 && `attempt ${status.attempt}`;
  return joined(status.report, status.reference, TIME.format(new Date(status.createdAt)), attempt, status.id.slice(0, 8));
}

export function detail(status) {
  const sections = `${status.completed.toLocaleString("en")} of ${counted(status.total, "section")}`;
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
const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

function duration(millis) {
  const seconds = Math.round(millis / 1000);
  return seconds < 60 ? `${(millis / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
