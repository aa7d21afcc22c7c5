const SVG_ANIMATIONS = "animate, animateMotion, animateTransform, set";
const SVG_END_SECONDS = 24 * 3600;
// In milliseconds. Work that goes on for this long and changes nothing is only polling.
const QUIET = 3000;
// A timer this long is for a reader who keeps the page open, such as one that logs them out.
const NEVER = 60_000;
// Not a round number, so that it does not keep step with something that blinks.
const BETWEEN_LOOKS = 370;

// Moves each CSS, SVG and Web Animations animation to its end. Says whether there was one, and an endless one.
function finishAnimations() {
  const running = call(document, "getAnimations").filter(
    (animation) =>
      animation.playState === "running" && animation.playbackRate && animation.timeline instanceof DocumentTimeline,
  );
  let endless = false;
  for (const animation of running) {
    if (animation.effect.getComputedTiming().endTime === Infinity) {
      endless = true;
      animation.cancel();
    } else {
      animation.finish();
    }
  }

  const inSvg = all(SVG_ANIMATIONS).filter((element) => element.ownerSVGElement?.animationsPaused() === false);
  for (const element of inSvg) {
    endless ||= ["repeatCount", "repeatDur"].some((name) => element.getAttribute(name) === "indefinite");
    for (let svg = element.ownerSVGElement; svg; svg = svg.ownerSVGElement) {
      svg.pauseAnimations();
      svg.setCurrentTime(SVG_END_SECONDS);
    }
  }
  return { any: running.length + inSvg.length > 0, endless };
}

function appearance() {
  const drawings = all("canvas").map((canvas) => {
    try {
      return canvas.toDataURL();
    } catch {
      // One that cannot be read may have changed.
      return performance.now();
    }
  });
  return get(document, "documentElement").outerHTML + drawings.join();
}

// Waits until the page's scripts have nothing left to do, or `isOver()`. Says whether the page came to rest.
async function scriptsToRest({ pending, frame }, deadline, isOver) {
  let [seen, looked, changed] = ["", performance.now(), performance.now()];
  let [calmFrames, endless] = [0, false];
  // More than one, because observers and the events of an ended animation start work a frame later.
  while (calmFrames < 2 && !isOver()) {
    await frame();
    const animations = finishAnimations();
    endless ||= animations.endless;
    const now = performance.now();
    if (now - looked > BETWEEN_LOOKS) {
      const latest = appearance();
      if (latest !== seen) changed = now;
      [seen, looked] = [latest, performance.now()];
    }
    const isIdle = ({ delay, repeats }) =>
      delay >= NEVER || ((repeats || delay < QUIET / 3) && now - changed > QUIET + delay);
    const busy = animations.any || ![...pending.values()].every(isIdle);
    if (busy && now > deadline) return false;
    calmFrames = busy ? 0 : calmFrames + 1;
  }
  return !endless;
}
