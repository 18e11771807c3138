// The charts, as SVG.

import { h } from "./dom.js";
import { color, shape, swatch } from "./format.js";

const WIDTH = 480;

function canvas(height, label) {
  return d3.create("svg").attr("viewBox", [0, 0, WIDTH, height]).attr("class", "chart").attr("role", "img").attr("aria-label", label);
}

function dots(svg, points, x, y, area) {
  svg.append("g").attr("fill-opacity", 0.7).selectAll("path").data(points).join("path")
    .attr("d", (point) => shape(point.cluster, area))
    .attr("transform", (point) => `translate(${x(point)},${y(point)})`)
    .attr("fill", (point) => color(point.cluster))
    .append("title").text((point) => `Row ${point.row}, cluster ${point.cluster}`);
}

function badges(svg, places) {
  const badge = svg.append("g").selectAll("g").data(places).join("g").attr("transform", ({ x, y }) => `translate(${x},${y})`);
  badge.append("circle").attr("r", 10).attr("fill", "white").attr("stroke", ({ cluster }) => color(cluster)).attr("stroke-width", 2);
  badge.append("text").attr("class", "badge").attr("dy", "0.35em").text(({ cluster }) => cluster);
}

function withAxes(label, xDomain, yDomain, xTitle, yTitle, wholeNumbers = false) {
  const svg = canvas(280, label);
  const x = d3.scaleLinear(xDomain, [56, WIDTH - 16]);
  const y = d3.scaleLinear(yDomain, [236, 16]).nice();
  const across = wholeNumbers ? d3.axisBottom(x).tickValues(x.ticks(8).filter(Number.isInteger)).tickFormat(String) : d3.axisBottom(x).ticks(6);
  svg.append("g").attr("transform", "translate(0,240)").call(across);
  svg.append("g").attr("transform", "translate(48,0)").call(d3.axisLeft(y).ticks(5));
  svg.append("text").attr("class", "axis").attr("x", WIDTH / 2).attr("y", 274).text(xTitle);
  svg.append("text").attr("class", "axis").attr("transform", "translate(12,126) rotate(-90)").text(yTitle);
  return { svg, x, y };
}

export function mapChart({ points }) {
  const svg = canvas(340, "A map of rows, marked by cluster");
  const x = d3.scaleLinear(d3.extent(points, (point) => point.x), [16, WIDTH - 16]);
  const y = d3.scaleLinear(d3.extent(points, (point) => point.y), [324, 16]);
  dots(svg, points, (point) => x(point.x), (point) => y(point.y), 18);
  badges(svg, d3.groups(points, (point) => point.cluster).map(([cluster, own]) => {
    const middle = [d3.median(own, (point) => point.x), d3.median(own, (point) => point.y)];
    const nearest = d3.least(own, (point) => Math.hypot(point.x - middle[0], point.y - middle[1]));
    return { cluster, x: x(nearest.x), y: y(nearest.y) };
  }));
  return svg.node();
}

export function decisionChart({ points }) {
  const top = (name) => [0, d3.max(points, (point) => point[name])];
  const { svg, x, y } = withAxes("Each row's density and its distance to a denser row", top("density"), top("delta"), "density", "distance to a denser row");
  dots(svg, points, (point) => x(point.density), (point) => y(point.delta), 16);
  badges(svg, points.filter((point) => point.center).map(({ cluster, density, delta }) => ({ cluster, x: x(density), y: y(delta) })));
  return svg.node();
}

export function scoreChart({ scores, k }) {
  const shown = scores.filter((each) => each.k <= Math.max(20, 2 * k));
  const { svg, x, y } = withAxes("The score of each number of clusters", d3.extent(shown, (each) => each.k), [0, d3.max(shown, (each) => each.score)], "number of clusters", "score", true);
  svg.append("path").attr("class", "line").attr("d", d3.line((each) => x(each.k), (each) => y(each.score))(shown));
  svg.append("g").selectAll("circle").data(shown).join("circle")
    .attr("class", (each) => (each.k === k ? "chosen" : "point"))
    .attr("cx", (each) => x(each.k)).attr("cy", (each) => y(each.score)).attr("r", (each) => (each.k === k ? 7 : 3))
    .append("title").text((each) => `k = ${each.k}: ${each.score}`);
  return svg.node();
}

/** A table of bars, so that it also reads without sight. */
export function distributionChart({ bins, overall, clusters: shares, texts }, clusters) {
  const most = d3.max([overall, ...shares].flat());
  const bar = (id, place, at) => {
    const svg = d3.create("svg").attr("viewBox", "0 0 102 14").attr("preserveAspectRatio", "none").attr("aria-hidden", true);
    svg.append("rect").attr("y", 2).attr("height", 10).attr("width", (100 * shares[place][at]) / most).attr("fill", color(id));
    svg.append("rect").attr("x", (100 * overall[at]) / most).attr("height", 14).attr("width", 1);
    return h("td", {}, h("div", { className: "bar" }, h("span", {}, texts[place][at]), svg.node()));
  };
  const head = h("tr", {}, h("td"), clusters.map(({ id, name }) => h("th", { scope: "col", title: name }, swatch(id), `${id} · ${name}`)));
  const rows = bins.map((name, at) => overall[at] > 0 && h("tr", {}, h("th", { scope: "row" }, name), clusters.map(({ id }, place) => bar(id, place, at))));
  return h("table", { className: "bars" }, h("thead", {}, head), h("tbody", {}, rows));
}
