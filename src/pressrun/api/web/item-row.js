// Shows one item of an export, and takes its correction.

import { correctItem } from "./api.js";
import { onSubmit } from "./controls.js";
import { canRetry, learn, statusOf } from "./statuses.js";
import { View } from "./view.js";
import { itemDetail, stateName } from "./wording.js";

export class ItemRow extends View {
  #exportId;

  constructor(exportId, index) {
    super("#item-row");
    this.#exportId = exportId;
    this.nameByHeading();
    this.relate([this.part("textarea")], "aria-describedby", "form .hint");
    onSubmit(this.part("form"), async (fields) => {
      learn(await correctItem(exportId, index, checked(fields.get("element"))));
      this.element.focus();
      this.part(".correction").open = false;
    });
  }

  show(item) {
    const status = statusOf(this.#exportId);
    this.writeState(item.state, stateName(item));
    this.write("h3", item.title || `Item ${item.index}`);
    this.write(".origin", itemDetail(item));
    this.write(".reason", item.reason);
    this.writeWarnings(item.warnings);
    this.link(".download", item.downloadUrl);
    this.reveal(".correction", item.state !== "done" && status && canRetry(status));
  }
}

function checked(element) {
  try {
    JSON.parse(element);
  } catch (error) {
    throw new Error(`The corrected item is not valid JSON: ${error.message}`);
  }
  return element;
}
