// A cluster's card.

import { call, getBlob } from "./api.js";
import { action, fill, h, hint } from "./dom.js";
import { color, swatch } from "./format.js";

const MEDIA = { image: 6, video: 3, audio: 2, text: 3 }; // how many examples of each to show

export function clusterCard(job, cluster, renamed) {
  const title = h("div", { className: "title" });
  const showTitle = () => fill(title,
    h("h3", {}, swatch(cluster.id), `${cluster.id} · ${cluster.name}`),
    h("button", { className: "quiet", onclick: edit, "aria-label": `Rename cluster ${cluster.id}` }, "Rename"));
  const edit = () => {
    const input = h("input", { value: cluster.name, required: true, maxLength: 200, "aria-label": `Name of cluster ${cluster.id}` });
    const finish = () => showTitle().querySelector("button").focus();
    const save = action(async () => {
      cluster.name = (await call("PATCH", `/jobs/${job.id}/clusters/${cluster.id}`, { name: input.value })).name;
      finish();
      renamed();
    });
    input.addEventListener("keydown", ({ key }) => key === "Escape" && finish());
    fill(title, h("form", { className: "row", onsubmit: save }, input, h("button", {}, "Save")));
    input.focus();
    input.select();
  };
  const card = h("article", { className: "card" },
    showTitle(),
    hint(cluster.summary),
    cluster.outcome_lines.map((line) => h("p", { className: "outcome" }, line)),
    h("ul", {}, cluster.traits.slice(0, 5).map((trait) => h("li", {}, trait.text))),
    cluster.words.length > 0 && h("p", {}, `Words: ${cluster.words.join(", ")}`),
    job.table.columns.filter((column) => column.used && MEDIA[column.type]).map((column) =>
      h("div", { className: `examples ${column.type}` }, cluster.examples.slice(0, MEDIA[column.type]).map((row) => example(job, column, row)))),
    hint(`Typical rows: ${cluster.examples.join(", ")}`));
  card.style.borderTopColor = color(cluster.id);
  return card;
}

function example(job, column, row) {
  const label = `${column.name} of row ${row}`;
  const element = column.type === "image" ? h("img", { alt: label })
    : column.type === "text" ? h("q") : h(column.type, { controls: true, loop: column.type === "video", "aria-label": label });
  getBlob(`/jobs/${job.id}/examples/${row}?column=${encodeURIComponent(column.name)}`).then(
    async (blob) => Object.assign(element, column.type === "text" ? { textContent: await blob.text() } : { src: URL.createObjectURL(blob) }),
    () => element.remove(), // the row may lack this modality
  );
  return element;
}
