// Each cluster's colour and shape. Its figures come from the service, already in words.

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
