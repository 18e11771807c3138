// A form, built from the schema, that scores one record.

import { call } from "./api.js";
import { action, field, fill, h, hint, notices } from "./dom.js";
import { swatch } from "./format.js";

const FILES = ["image", "audio", "video"];

export function scoreForm(job, result) {
  const columns = job.table.columns.filter((column) => column.used);
  const controls = columns.map((column, at) => control(column, at, result.clusters[0].center[column.name]));
  const answer = h("div", { className: "answer", role: "status" });
  const score = action(async () => {
    const cells = await Promise.all(columns.map(async (column, at) => [column.name, await valueOf(column, controls[at])]));
    const { assignments } = await call("POST", "/assign", { job_id: job.id, records: [Object.fromEntries(cells)], explain: true });
    fill(answer, describe(assignments[0], result));
  });
  const lists = columns.map(({ levels }, at) => levels.length > 0 && h("datalist", { id: `levels-${at}` }, levels.map((value) => h("option", { value }))));
  return h("form", { onsubmit: score },
    hint("A blank counts as missing."),
    h("div", { className: "fields" }, columns.map((column, at) => field(column.name, controls[at]))),
    lists, h("button", { className: "primary" }, "Score"), answer);
}

function control(column, at, typical) {
  if (FILES.includes(column.type)) return h("input", { type: "file", accept: `${column.type}/*` });
  if (column.type === "text") return h("textarea", { rows: 2 });
  if (column.type === "vector") return h("textarea", { rows: 2, placeholder: `${column.width} numbers, with commas between` });
  const placeholder = typical === null ? "" : `e.g. ${typical}`;
  if (column.type === "numeric") return h("input", { type: "number", step: "any", placeholder });
  return h("input", { placeholder, list: column.levels.length ? `levels-${at}` : null });
}

function valueOf(column, input) {
  if (!input.value) return null;
  if (column.type === "numeric") return input.valueAsNumber;
  if (column.type === "vector") {
    const vector = input.value.replace(/[[\]]/g, "").split(",").map(Number);
    if (vector.some(Number.isNaN)) throw new Error(`${column.name} must be numbers, with commas between.`);
    return vector;
  }
  if (!FILES.includes(column.type)) return input.value;
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: () => reject(reader.error) });
    reader.readAsDataURL(input.files[0]);
  });
}

function describe(assignment, result) {
  if (assignment.error) return notices([assignment.error], "error");
  const { cluster, name, runner_up: second, margin, percentile, outlier, reasons } = assignment;
  const reason = ({ text }) => h("li", {}, text);
  return [
    h("h3", {}, swatch(cluster), `Cluster ${cluster} · ${name}`),
    result.clusters.find(({ id }) => id === cluster).outcome_lines.map((line) => h("p", { className: "outcome" }, line)),
    h("p", {}, `It lies further out than ${percentile}% of the cluster's members. `,
      second !== null && `The runner-up is ${second} · ${assignment.runner_up_name}, by a margin of ${margin.toPrecision(3)}.`),
    notices(outlier ? [{ message: "This record is an outlier: it is unlike the rows that were clustered." }, ...assignment.warnings] : assignment.warnings),
    reasons.length > 0 && [h("strong", {}, "Reasons"), h("ol", {}, reasons.map(reason))],
  ];
}
