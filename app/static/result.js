// A finished job.

import { call, download, get } from "./api.js";
import { clusterCard } from "./cards.js";
import { decisionChart, distributionChart, mapChart, scoreChart } from "./charts.js";
import { action, field, fill, h, hint, notices, panel, select } from "./dom.js";
import { swatch } from "./format.js";
import { scoreForm } from "./score.js";

export async function showResult(view, job) {
  const path = `/jobs/${job.id}`;
  const [result, graph, { columns }] = await Promise.all(["clusters", "decision-graph", "distributions"].map((name) => get(`${path}/${name}`)));
  const { k, clusters } = result;
  const map = h("div", { className: "map" }, hint("Laying out the map…"));
  const spread = h("div");
  const sizes = h("ul", { className: "sizes" });
  const showNames = () => {
    fill(sizes, clusters.map((each) => h("li", {}, swatch(each.id), h("span", {}, `${each.id} · ${each.name}`), h("strong", {}, each.share_text))));
    if (columns.length) fill(spread, distributions(result, columns));
  };
  showNames();
  fill(view,
    h("h1", {}, `${k} cluster${k > 1 ? "s" : ""} in ${job.filename || "the file"}`),
    hint(result.summary),
    notices(job.warnings),
    h("div", { className: "columns" },
      panel("Map", map, hint("A sample of rows. Those that lie near each other are alike.")),
      panel("Clusters", sizes, actions(path, result))),
    h("div", { className: "cards" }, clusters.map((cluster) => clusterCard(job, cluster, showNames))),
    columns.length > 0 && panel("Columns, cluster by cluster", spread),
    panel("Score a new record", scoreForm(job, result)),
    h("div", { className: "columns" },
      panel("Decision graph", decisionChart(graph), hint("A cluster's peak is dense, and far from any denser row.")),
      result.scores.length > 0 && panel("Score for each number of clusters", scoreChart(result), hint("Higher is better. The ring marks this result."))));
  fill(map, mapChart(await get(`${path}/map`)));
}

function actions(path, { k, alternatives, views }) {
  const wanted = h("input", { type: "number", min: 1, max: 500, required: true, value: alternatives[0]?.k ?? k + 1 });
  const publish = async (body) => {
    location.hash = `#/jobs/${(await call("POST", `${path}/recut`, body)).id}`;
  };
  const recut = action(() => publish({ k: Number(wanted.value) }));
  const viewer = (view) => h("button", { className: "view", onclick: action(() => publish({ view: view.id })) }, view.k > 1 ? `${view.k} clusters by ${view.columns.join(", ")}` : "One cluster");
  const saver = (text, route, name) => h("button", { onclick: action(() => download(`${path}/${route}`, name)) }, text);
  return [
    h("form", { className: "row", onsubmit: recut }, field("Number of clusters", wanted), h("button", {}, "Re-cut")),
    alternatives.length > 0 && hint(`Also worth a look: ${alternatives.map((each) => each.k).join(", ")}.`),
    views.length > 1 && [hint("Other ways to group these rows:"), h("div", { className: "row" }, views.slice(1).map(viewer))],
    h("div", { className: "row" }, saver("Download labels", "labels", "labels.csv"), saver("Download model", "model", "model.peakmix"),
      saver("Download report", "report", "report.html"), saver("Download workbook", "report?format=xlsx", "report.xlsx")),
  ];
}

function distributions({ influence, clusters }, columns) {
  const explained = new Map(influence.map((each) => [each.column, each]));
  const ranked = d3.sort(columns, (each) => -(explained.get(each.column)?.influence ?? -1));
  const label = ({ column }) => `${column} (${explained.get(column)?.text ?? "described only"})`;
  const chart = h("div", { className: "scroll", tabIndex: 0 });
  const show = (at) => fill(chart, distributionChart(ranked[at], clusters));
  const choice = select({ ...ranked.map(label) }, "0", { onchange: ({ target }) => show(target.value) });
  return [field("Column", choice), show(0), hint("Bars are the share of the cluster's rows. Black ticks are the whole table.")];
}
