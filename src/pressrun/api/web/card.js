// Shows one export.

import { cancelExport, retryExport } from "./api.js";
import { reportNamed } from "./catalog.js";
import { setText } from "./controls.js";
import { itemsAddress } from "./screens.js";
import { canRetry, isRunning, learn } from "./statuses.js";
import { View } from "./view.js";
import { detail, failures, keeping, origin, stateName, titleOf } from "./wording.js";

export class Card extends View {
  constructor(id) {
    super("#export-card");
    this.element.dataset.id = id;
    this.nameByHeading();
    this.relate([this.part("progress")], "aria-labelledby", "h3");
    this.onClick(".cancel", async () => learn(await cancelExport(id)));
    this.onClick(".retry", async () => learn(await retryExport(id)));
  }

  show(status) {
    const running = isRunning(status);
    // An error of Cancel or Retry was about the state that the export has now left.
    if (this.element.dataset.state !== status.state) setText(this.part(".problem"), "");
    this.writeState(status.state, stateName(status));
    this.write("h3", titleOf(status));
    this.write(".origin", origin(status));
    this.write(".detail", detail(status));
    this.write(".keeping", keeping(status));
    this.write(".failures", failures(status));
    this.write(".reason", status.reason);
    this.writeWarnings(status.warnings);
    Object.assign(this.part("progress"), { max: status.total, value: status.completed });
    for (const part of ["progress", ".unsure", ".cancel"]) this.reveal(part, running);
    this.reveal(".retry", canRetry(status));
    this.link(".download", status.downloadUrl);
    // A report that was given by its path is not in the catalog, and may have items.
    this.link(".to-items", reportNamed(status.report)?.splittable !== false && itemsAddress(status.id));
    this.link(".temporal", status.temporalUrl);
  }
}
