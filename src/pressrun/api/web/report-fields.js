// The form fields for a report's own tables and parameters.

import { Rows } from "./rows.js";
import { View } from "./view.js";

const PARAM_HINTS = {
  text: "Text.",
  date: "A date.",
  datetime: "A date and time, such as 2026-03-31 14:05.",
  decimal: "A number, such as 1234.50.",
  integer: "A whole number.",
};

class Field extends View {
  /** `input` has the properties of the field's control. */
  constructor(label, hint, input, tag = "input") {
    super("#report-field");
    this.input = this.part("label").appendChild(Object.assign(document.createElement(tag), input));
    this.write("span", label);
    this.write(".hint", hint);
    this.relate([this.input], "aria-describedby", ".hint");
  }

  // A field whose description has changed is replaced.
  show() {}
}

function tableField({ name, columns, within }) {
  const hint = `Columns: ${Object.keys(columns).join(", ")}.${within ? ` Its rows belong to ${within}.` : ""}`;
  return new Field(name, hint, { type: "file", name: `data.${name}`, accept: ".json,.csv,.tsv,.xlsx" });
}

function paramField({ name, type, required, default: preset }) {
  const hint = `${required ? "" : "Optional. "}${PARAM_HINTS[type]}`;
  const input = { name: `params.${name}`, required, defaultValue: preset ?? "" };
  // An `input` would drop the line breaks.
  if (preset?.includes("\n")) return new Field(name, hint, input, "textarea");
  return new Field(name, hint, { ...input, type: type === "date" ? "date" : "text" });
}

/** Returns a function that shows a field for each description. One that stays the same keeps its value. */
function fieldGroup(selector, makeField) {
  const group = document.querySelector(selector);
  const fields = new Rows(group.querySelector("div"), (key) => makeField(JSON.parse(key).description));
  return (report, descriptions = []) => {
    fields.show(descriptions.map((description) => [JSON.stringify({ report, description })]));
    group.hidden = descriptions.length === 0;
  };
}

export const showTables = fieldGroup("#tables", tableField);
export const showParams = fieldGroup("#params", paramField);

/** Moves the parameters into one field of JSON, where an emptied text is not taken for its default. */
export function gatherParams(fields) {
  const params = [...document.querySelectorAll("#params [name]")].map(({ name, value }) => {
    fields.delete(name);
    return [name.replace("params.", ""), value];
  });
  if (params.length) fields.set("params", JSON.stringify(Object.fromEntries(params)));
}
