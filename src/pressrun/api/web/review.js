// The screen on which a run is checked, and then released.

import { Button, Form, Outcome } from "./actions.js";
import { exportPath, get, itemPath, post } from "./api.js";
import { ask } from "./asking.js";
import { actionOn, hasItems } from "./card.js";
import { targets } from "./catalog.js";
import { Changes } from "./changes.js";
import { Draft } from "./drafts.js";
import { chosenDestinations, Destinations, Expected, filledIn } from "./export-fields.js";
import { itemLink } from "./items.js";
import { Pages, Stepper } from "./pages.js";
import { Absence, Download, Line, Part, Table, Warnings } from "./parts.js";
import { read, SELDOM_MILLIS } from "./reading.js";
import { addressOf, goTo, watchAttention } from "./screens.js";
import { isRunning, learn } from "./statuses.js";
import { html } from "./view.js";
import { counted, figure, itemDetail, itemTitle, joined, number, time, titleOf } from "./wording.js";

const viewOf = ({ id }) => new Draft(`review.${id}`);

/** Compares two decimals exactly. */
function areEqual(...texts) {
  const digits = Math.max(...texts.map((text) => text.split(".")[1]?.length ?? 0));
  const [one, other] = texts.map((text) => {
    const [whole, fraction = ""] = text.split(".");
    return BigInt(whole + fraction.padEnd(digits, "0"));
  });
  return one === other;
}

function Figures({ status }) {
  const { doneItems, failedItems, skippedItems, totals, expect = {} } = status;
  const found = { ...(doneItems !== undefined && { items: String(doneItems) }), ...totals };
  const rows = Object.keys({ ...found, ...expect }).map((name) => {
    const [is, wanted] = [found[name], expect[name]];
    const agrees = is && wanted && areEqual(is, wanted);
    const word = agrees ? "Agrees" : is ? "Differs" : "No total";
    const verdict = wanted && html`<span class=${agrees ? "agrees" : "failures"}>${word}</span>`;
    return [name, is ? figure(is) : "–", wanted ? figure(wanted) : "–", verdict];
  });
  const count = (label, value) =>
    html`<div><dt>${label}</dt><dd>${value === undefined ? "–" : number(value)}</dd></div>`;
  return html`
    <${Part} title="Totals">
      <dl class="counts">
        ${count("Done", doneItems)} ${count("Failed", failedItems)} ${count("Skipped", skippedItems)}
      </dl>
      ${rows.length > 0 && html`<${Table} headings=${["Name", "This run", "Expected", "Check"]} rows=${rows} />`}
      ${status.fault?.code === "unexpected-total" && html`<${ExpectAgain} status=${status} />`}
    <//>
  `;
}

/** For a run that is right, where the expected figure was wrong. */
function ExpectAgain({ status }) {
  const names = Object.keys(status.expect);
  const initial = Object.fromEntries(names.map((name) => [`expect.${name}`, status.expect[name]]));
  const draft = new Draft(`expect.${status.id}`, initial);
  const action = actionOn(status, "expect");
  async function retry() {
    const expect = filledIn(draft, "expect", names);
    if (!expect) throw new Error("Give at least one expected figure.");
    learn(await post(`${exportPath(status.id)}/retry`, { json: JSON.stringify({ expect }) }));
  }
  return html`
    <${Form} action=${action} work=${retry}>
      <${Expected} draft=${draft} names=${names} />
      <${Outcome} action=${action} />
      <${Button} action=${action}>Retry with these figures<//>
    <//>
  `;
}

export function Values({ item }) {
  const values = Object.entries(item.values).map(([name, value]) => `${name} ${value}`);
  return html`<${Line} kind="detail" text=${joined(...values)} />`;
}

function Samples({ status }) {
  const { id, attempt } = status;
  const view = viewOf(status);
  const action = actionOn(status, "samples");
  const reading = read(`samples ${id} ${attempt}`, () => get(`${exportPath(id)}/samples`), SELDOM_MILLIS);
  const samples = reading.value?.items ?? [];
  const place = Math.min(view.get("sample") || 1, samples.length);
  const sample = samples[place - 1];
  return html`
    <${Part} title="Samples">
      <${Absence} reading=${reading} empty=${!sample && "No item was made."} />
      ${
        sample &&
        html`
        <${Stepper} noun="Sample" place=${place} count=${samples.length} onStep=${(to) => view.set("sample", to)} />
        <div class="actions">
          <strong>${itemLink(id, sample)}</strong>
          <${Download} url=${sample.downloadUrl} action=${action} />
        </div>
        <p class="detail">Chosen because: <strong>${sample.why}</strong></p>
        <${Line} kind="hint" text=${itemDetail(sample)} />
        <${Values} item=${sample} />
        <${Warnings} warnings=${sample.warnings} />
        <${Outcome} action=${action} />
        ${
          sample.downloadUrl &&
          html`<${Pages} path=${itemPath(id, sample.index)} tag=${sample.sha256} count=${sample.pages}
            title=${itemTitle(sample)} />`
        }
      `
      }
    <//>
  `;
}

const isOnePdf = ({ filename }) => Boolean(filename) && !filename.toLowerCase().endsWith(".zip");

function shipments(status, deliver) {
  if (isOnePdf(status)) return ["One PDF"];
  if (!deliver)
    return Object.entries(status.delivery.channels).map(([name, { pending }]) => `${number(pending)} by ${name}`);
  const names = typeof deliver === "string" ? [deliver] : new Set(Object.values(deliver));
  return [`${counted(status.doneItems, "item")} to ${[...names].join(" and ")}`];
}

const leftOut = (count) => count > 0 && `This leaves out ${counted(count, "message")}. Deliveries says why.`;

const WhatWillGo = ({ status, deliver }) => html`
  <ul>
    ${shipments(status, deliver).map((text) => html`<li>${text}</li>`)}
  </ul>
  <${Line} kind="failures"
    text=${status.failedItems > 0 && `${counted(status.failedItems, "item")} failed, and will not go.`} />
  <${Line} kind="failures" text=${leftOut(status.delivery?.unresolved)} />
`;

function Release({ status }) {
  const { id, attempt, delivery, channels = {} } = status;
  const view = viewOf(status);
  const action = actionOn(status, "release");
  const deliver = delivery ? undefined : chosenDestinations(view, channels);
  const isResumed = delivery?.state === "failed";
  const canGo = delivery ? delivery.state === "held" || isResumed : targets().destinations.length > 0;
  if (status.state !== "done" || !canGo) return null;
  if (!view.get("attempt")) view.setQuietly("attempt", attempt);

  async function release() {
    if (!delivery && !deliver) throw new Error("Choose where it goes.");
    const details = html`<${WhatWillGo} status=${status}
      deliver=${deliver} /><p>What has gone cannot be called back.</p>`;
    if (!(await ask(`Release ${titleOf(status)}?`, details, "Release now"))) return;
    const hasStayed = watchAttention();
    learn(await post(`${exportPath(id)}/release`, { json: JSON.stringify({ attempt, deliver }) }));
    if (hasStayed()) goTo(addressOf("deliveries", id));
  }

  function reviewAgain() {
    view.set("attempt", attempt);
    view.set("sample", undefined);
    goTo(addressOf("review", id), () => document.querySelector("#heading").focus());
  }

  return html`
    <${Part} title="Release">
      ${
        view.get("attempt") !== attempt
          ? html`
            <p class="note">It was retried or reissued after you began to review attempt ${view.get("attempt")}.</p>
            <button type="button" onClick=${reviewAgain}>Review attempt ${attempt}</button>
          `
          : html`
            <${Form} action=${action} work=${release}>
              ${
                delivery
                  ? html`<p>${isResumed ? "The delivery failed. A release sends the rest:" : "A release sends:"}</p>
                    <${WhatWillGo} status=${status} />`
                  : html`<p>It was started with no destination. You can deliver it now.</p>
                    <${Destinations} draft=${view} channels=${channels} />`
              }
              <${Outcome} action=${action} />
              <${Button} action=${action} class="primary">Release<//>
            <//>
          `
      }
    <//>
  `;
}

export function Review({ status }) {
  const { id, startedBy, schedule, createdAt, releasedBy } = status;
  const starter = startedBy ?? (schedule ? `the schedule ${schedule}` : "a caller with no name");
  if (isRunning(status)) return html`<p class="hint" role="status">It can be reviewed once it has ended.</p>`;
  return html`
    <p class="detail">
      Started by <strong>${starter}</strong> on ${time(createdAt)}.${releasedBy && ` Released by ${releasedBy}.`}
    </p>
    ${hasItems(status) && html`<${Figures} status=${status} />`}
    ${
      isOnePdf(status)
        ? html`<${Part} title="Pages">
          <${Pages} path=${exportPath(id)} tag=${status.sha256} count=${status.pages} title=${titleOf(status)} />
        <//>`
        : hasItems(status) && html`<${Samples} status=${status} />`
    }
    <${Changes} status=${status} />
    <${Release} status=${status} />
  `;
}
