// The charts, as SVG on D3's scales.

import { clusterTitle } from "../base/format.js";
import { outline } from "../base/parts.js";
import { html } from "../vendor/preact.js";

const [WIDTH, HEIGHT, MAP_HEIGHT] = [480, 280, 360];
const [NAMED, NAME_LENGTH, NAME_HEIGHT] = [8, 30, 14]; // more names, or longer ones, would cover the map

const Canvas = ({ label, height = HEIGHT, children }) => html`
  <svg class="chart" viewBox=${`0 0 ${WIDTH} ${height}`} role="img" aria-label=${label}>${children}</svg>`;

/** `place(point)` is where a row lies. */
function Dots({ points, clusters, place }) {
  const own = d3.group(points, ({ cluster }) => cluster);
  return clusters.map((cluster) => {
    const shape = outline(cluster, 18);
    return html`
      <g class="dots" fill=${cluster.color}>
        ${own.get(cluster.id)?.map((point) => html`
          <path d=${shape} transform=${`translate(${place(point)})`}><title>${`Row ${point.row}, cluster ${clusterTitle(cluster)}`}</title></path>`)}
      </g>`;
  });
}

const Badge = ({ cluster, at }) => html`
  <g class="badge" transform=${`translate(${at})`}>
    <title>${clusterTitle(cluster)}</title><circle r="10" stroke=${cluster.color} /><text dy="0.35em">${cluster.id}</text>
  </g>`;

/** Each under its badge, and lower where it would cover another. */
function Names({ badges }) {
  const taken = [];
  return d3.sort(badges, ({ at }) => at[1]).map(({ cluster: { name }, at }) => {
    const letters = [...name];
    const text = letters.length > NAME_LENGTH ? `${letters.slice(0, NAME_LENGTH - 1).join("")}…` : name;
    const half = 3 * text.length;
    const x = Math.max(half, Math.min(at[0], WIDTH - half));
    const above = taken.filter((other) => Math.abs(other.x - x) < other.half + half);
    const y = Math.max(at[1] + 23, ...above.map((other) => other.y + NAME_HEIGHT));
    taken.push({ x, y, half });
    return html`<text class="name" x=${x} y=${y}>${text}</text>`;
  });
}

export function MapChart({ points, clusters }) {
  const x = d3.scaleLinear(d3.extent(points, (point) => point.x), [16, WIDTH - 16]);
  const y = d3.scaleLinear(d3.extent(points, (point) => point.y), [MAP_HEIGHT - 32, 16]);
  const place = (point) => [x(point.x), y(point.y)];
  const members = d3.group(points, ({ cluster }) => cluster);
  const badges = clusters.filter(({ id }) => members.has(id)).map((cluster) => {
    const own = members.get(cluster.id);
    const middle = [d3.median(own, (point) => point.x), d3.median(own, (point) => point.y)];
    return { cluster, at: place(d3.least(own, (point) => Math.hypot(point.x - middle[0], point.y - middle[1]))) };
  });
  return html`
    <${Canvas} label="A map of rows, marked by cluster" height=${MAP_HEIGHT}>
      <${Dots} points=${points} clusters=${clusters} place=${place} />
      ${clusters.length <= NAMED && html`<${Names} badges=${badges} />`}
      ${badges.map((badge) => html`<${Badge} ...${badge} />`)}
    <//>`;
}

const scales = (across, up) => [d3.scaleLinear(across, [56, WIDTH - 16]), d3.scaleLinear(up, [HEIGHT - 44, 16]).nice()];

function Axes({ x, y, across, up, ticks = x.ticks(6) }) {
  const draw = (axis) => (element) => void (element && d3.select(element).call(axis));
  return html`
    <g transform=${`translate(0,${HEIGHT - 40})`} ref=${draw(d3.axisBottom(x).tickValues(ticks).tickFormat(d3.format("~g")))} />
    <g transform="translate(48,0)" ref=${draw(d3.axisLeft(y).ticks(5))} />
    <text class="axis" x=${WIDTH / 2} y=${HEIGHT - 6}>${across}</text>
    <text class="axis" transform="translate(12,126) rotate(-90)">${up}</text>`;
}

export function DecisionChart({ points, clusters }) {
  const [x, y] = scales(...["density", "delta"].map((name) => [0, d3.max(points, (point) => point[name])]));
  const place = ({ density, delta }) => [x(density), y(delta)];
  return html`
    <${Canvas} label="Each row's density and its distance to a denser row">
      <${Axes} x=${x} y=${y} across="density" up="distance to a denser row" />
      <${Dots} points=${points} clusters=${clusters} place=${place} />
      ${points.filter(({ center }) => center).map((point) => html`<${Badge} cluster=${clusters.find(({ id }) => id === point.cluster)} at=${place(point)} />`)}
    <//>`;
}

export function ScoreChart({ scores, k }) {
  const shown = scores.filter((each) => each.k <= Math.max(20, 2 * k));
  const [x, y] = scales(d3.extent(shown, (each) => each.k), [0, d3.max(shown, (each) => each.score)]);
  return html`
    <${Canvas} label="The score of each number of clusters">
      <${Axes} x=${x} y=${y} across="number of clusters" up="score" ticks=${x.ticks(8).filter(Number.isInteger)} />
      <path class="line" d=${d3.line((each) => x(each.k), (each) => y(each.score))(shown)} />
      ${shown.map((each) => html`
        <circle class=${each.k === k ? "chosen" : "point"} cx=${x(each.k)} cy=${y(each.score)} r=${each.k === k ? 7 : 3}>
          <title>${`${each.k} clusters: ${each.score}`}</title>
        </circle>`)}
    <//>`;
}
