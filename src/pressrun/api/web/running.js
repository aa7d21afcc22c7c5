// The strip that keeps the running exports in view, whatever is scrolled, filtered or on show.

import { Rows } from "./rows.js";
import { itemsAddress } from "./screens.js";
import { onForgotten, onStatus, runningStatuses } from "./statuses.js";
import { View } from "./view.js";
import { progress, stateName, titleOf } from "./wording.js";

const MOST_SHOWN = 2;

class Line extends View {
  constructor(id) {
    super("#running-line");
    this.link("a", itemsAddress(id));
    this.relate([this.part("progress")], "aria-labelledby", "a");
  }

  show(status) {
    this.write("a", titleOf(status));
    this.write(".hint", `${stateName(status)}, ${progress(status)}`);
    Object.assign(this.part("progress"), { max: status.total, value: status.completed });
  }
}

const strip = document.querySelector("#running");
const lines = new Rows(strip.querySelector("div"), (id) => new Line(id));

function show() {
  const running = runningStatuses().sort((one, other) => Date.parse(other.createdAt) - Date.parse(one.createdAt));
  const others = running.length - MOST_SHOWN;
  lines.show(running.slice(0, MOST_SHOWN).map((status) => [status.id, status]));
  strip.querySelector(".others").textContent = others > 0 ? `and ${others} more` : "";
  strip.hidden = running.length === 0;
}

onStatus(show);
onForgotten(show);
