// Numbers, and each cluster's colour and shape.

// Okabe and Ito's colours. Past the seventh, the shape changes too.
const COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333"];

export const color = (cluster) => COLORS[cluster % COLORS.length];

export function shape(cluster, area) {
  const shapes = [d3.symbolCircle, d3.symbolTriangle, d3.symbolSquare, d3.symbolCross, d3.symbolStar];
  return d3.symbol(shapes[Math.floor(cluster / COLORS.length) % shapes.length], area)();
}

export function swatch(cluster) {
  const svg = d3.create("svg").attr("viewBox", "-9 -9 18 18").attr("class", "swatch").attr("aria-hidden", true);
  svg.append("path").attr("d", shape(cluster, 130)).attr("fill", color(cluster));
  return svg.node();
}

export const count = (value) => value.toLocaleString("en");

export function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
}

export function number(value) {
  if (typeof value !== "number") return value ?? "missing";
  // Under 10,000 it may be a year, and has no thousands mark.
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0, useGrouping: Math.abs(value) >= 10000 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en", digits);
}

/** Of two values, the rarer one overall is the one that people watch. */
export function outcomeLines(outcome, overall) {
  if (!outcome?.count) return [];
  const line = (name, estimate, whole, show) =>
    `${name} ${show(estimate.value)}` +
    (estimate.low === null ? "" : ` (${show(estimate.low)} to ${show(estimate.high)})`) +
    `, against ${show(whole.value)}`;
  if (!outcome.rates) return [line(`${outcome.column} averages`, outcome.mean, overall.mean, number)];
  const values = Object.keys(outcome.rates);
  const shown = values.length === 2
    ? [d3.least(values, (value) => overall.rates[value].value)]
    : d3.sort(values, (value) => -outcome.rates[value].value).slice(0, 3);
  return shown.map((value) => line(`${outcome.column} is ${value} for`, outcome.rates[value], overall.rates[value], percent));
}
