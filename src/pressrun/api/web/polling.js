// Repeats the reads that keep the page up to date: each one at a time, and never while the tab is hidden.

// Slow reads, such as those of a long list, leave the server this many times as long for other work.
const REST_FACTOR = 3;
const LONGEST_REST_MILLIS = 10_000;

const hurriers = new Set();

/** Has every poll read again as soon as it can. */
export function hurry() {
  for (const each of hurriers) each();
}

/** Runs `refresh`, which must not fail, for ever, with a pause of at least `pauseMillis()` after each run. */
export async function poll(refresh, pauseMillis) {
  for (;;) {
    let wake;
    const woken = new Promise((resolve) => hurriers.add((wake = resolve)));
    const began = performance.now();
    await refresh();
    const rest = Math.min((performance.now() - began) * REST_FACTOR, LONGEST_REST_MILLIS);
    if (!document.hidden) setTimeout(wake, Math.max(pauseMillis(), rest));
    await woken;
    hurriers.delete(wake);
  }
}

document.addEventListener("visibilitychange", hurry);
