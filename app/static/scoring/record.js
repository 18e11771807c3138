// Score one record. Each cell goes as it was typed, and the service reads it as it read the file.

import { call } from "../base/api.js";
import { clusterTitle, percent } from "../base/format.js";
import { useLoad } from "../base/hooks.js";
import { Failure, Warnings } from "../base/messages.js";
import { Field, Fold, Loaded, Name, Panel } from "../base/parts.js";
import { html, useState } from "../vendor/preact.js";

const FILES = ["image", "audio", "video"];
const OUTLIER = { message: "This record is an outlier: it is unlike the rows that were clustered." };
const EMPTY = { message: "Fill in at least one field." };

function cellOf({ value, files }) {
  if (!files?.length) return value || null;
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: () => reject(reader.error) });
    reader.readAsDataURL(files[0]);
  });
}

export function ScoreRecord({ job, result }) {
  const columns = job.table.columns.filter(({ used }) => used);
  const [controls, setControls] = useState(null); // as they were submitted; any edit withdraws them
  const state = useLoad(async (options) => {
    if (!controls) return null;
    const cells = await Promise.all(columns.map(async ({ name }, at) => [name, await cellOf(controls[at])]));
    const body = { job_id: job.id, records: [Object.fromEntries(cells)], explain: true };
    return (await call("POST", "/assign", body, options)).assignments[0];
  }, [controls, result]);
  function submit(event) {
    event.preventDefault();
    setControls([...event.target.querySelectorAll("input, textarea")]);
  }
  return html`
    <${Panel} title="Score one record" hint="Write each value as the file did. A blank counts as missing.">
      <form onSubmit=${submit} onInput=${() => setControls(null)}>
        <div class="fields">
          ${columns.map((column, at) => html`<${Cell} column=${column} list=${`levels-${at}`} typical=${result.clusters[0].center[column.name]} />`)}
        </div>
        <div class="row"><button class="primary">Score</button></div>
      </form>
      <div class="answer" aria-live="polite">
        ${controls && html`<${Loaded} state=${state} waiting="Scoring…">${(answer) => html`<${Answer} answer=${answer} clusters=${result.clusters} />`}<//>`}
      </div>
    <//>`;
}

function Cell({ column: { name, type, levels, decimal, width }, list, typical }) {
  const example = typeof typical === "number" ? String(typical).replace(".", decimal) : typical;
  const control = FILES.includes(type) ? html`<input type="file" />`
    : type === "text" ? html`<textarea rows="2" />`
    : type === "vector" ? html`<textarea rows="2" placeholder=${`${width} numbers, with commas between`} />`
    : html`<input autocomplete="off" placeholder=${example && `e.g. ${example}`} list=${levels.length ? list : undefined} />`;
  return html`
    <${Field} label=${name}>${control}<//>
    ${levels.length > 0 && html`<datalist id=${list}>${levels.map((value) => html`<option value=${value} />`)}</datalist>`}`;
}

function Answer({ answer, clusters }) {
  if (answer.error) return html`<${Failure} of=${answer.error.code === "no_values" ? EMPTY : answer.error} />`;
  const { probability, percentile, distance, margin, outlier, warnings, reasons } = answer;
  const [cluster, second] = [answer.cluster, answer.runner_up].map((number) => clusters.find(({ id }) => id === number));
  return html`
    <h3><${Name} of=${cluster} /></h3>
    ${cluster.outcome_lines.map((line) => html`<p class="outcome">${line}</p>`)}
    ${second && html`<p>It is ${percent(probability)} sure to belong here. The next nearest is ${clusterTitle(second)}.</p>`}
    <${Warnings} of=${outlier ? [OUTLIER, ...warnings] : warnings} />
    ${reasons.length > 0 && html`<strong>Reasons</strong><ol>${reasons.map(({ text }) => html`<li>${text}</li>`)}</ol>`}
    <${Fold} title="Details">
      <p>Its distance to the centre is ${distance.toPrecision(3)}, further than that of ${percentile}% of the members.
        ${second && ` Its margin over the runner-up is ${margin.toPrecision(3)}.`}</p>
    <//>`;
}
