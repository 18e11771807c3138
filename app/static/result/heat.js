// Clusters against columns. Clusters are the rows, so that forty read as easily as four.

import { clusterTitle } from "../base/format.js";
import { Bar, Name, Scroll } from "../base/parts.js";
import { html, useState } from "../vendor/preact.js";

export function Heat({ result: { clusters, heat, outcome_row: outcome } }) {
  const [sorted, setSorted] = useState(null);
  const figures = [...(outcome ? [outcome] : []), ...heat];
  const most = d3.max(clusters, ({ share }) => share);
  const order = d3.sort(d3.range(clusters.length), (at) => (sorted === null ? at : -rank(figures[sorted], at)));
  const head = (figure, place) => html`
    <th scope="col" aria-sort=${place === sorted ? "descending" : null} class=${figure === outcome ? "outcome-column" : null}>
      <button class="link" title=${`Sort by ${figure.label}`} onClick=${() => setSorted(place === sorted ? null : place)} aria-label=${figure.label}>${breakable(figure.label)}</button>
      <small>${figure === outcome ? "outcome" : figure.fitted ? figure.figure : `${figure.figure}, described only`}</small>
    </th>`;
  return html`
    <${Scroll} label="Clusters against columns">
      <table class="heat">
        <thead><tr><th scope="col">Cluster</th><th scope="col">Share of rows</th>${figures.map(head)}</tr></thead>
        <tbody>
          ${order.map((at) => html`
            <tr key=${at}>
              <th scope="row" title=${clusterTitle(clusters[at])}><div><${Name} of=${clusters[at]} /></div></th>
              <td><${Bar} ...${clusters[at]} most=${most} text=${clusters[at].share_text} /></td>
              ${figures.map(({ texts, shades }) => html`<td style=${{ background: shades[at] }}>${texts[at + 1]}</td>`)}
            </tr>`)}
        </tbody>
        <tfoot><tr><th scope="row">All rows</th><td />${figures.map(({ texts }) => html`<td>${texts[0]}</td>`)}</tr></tfoot>
      </table>
    <//>`;
}

/** Levels and dates are words, and go by their effect. */
function rank({ values, effects }, at) {
  return values.some((value) => typeof value === "string") ? effects[at] : values[at] ?? -Infinity;
}

/** So that `NumWebVisits` and `years_employed` may wrap between their words. */
function breakable(label) {
  return label.split(/(?<=_)|(?<=\p{Ll})(?=\p{Lu})/u).map((part) => [part, html`<wbr />`]);
}
