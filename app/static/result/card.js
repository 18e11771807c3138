// A cluster's card.

import { call, getBlob, withQuery } from "../base/api.js";
import { percent } from "../base/format.js";
import { useLoad } from "../base/hooks.js";
import { Action, Name } from "../base/parts.js";
import { html, useLayoutEffect, useRef, useState } from "../vendor/preact.js";

const EXAMPLES = { image: 6, video: 3, audio: 2, text: 3 }; // how many of each to show
const TRAITS = 5;

export function Card({ job, cluster, rules = [], onRename }) {
  const shown = job.table.columns.filter(({ used, type }) => used && type in EXAMPLES);
  return html`
    <article class="card" style=${{ borderTopColor: cluster.color }}>
      <${Title} job=${job} cluster=${cluster} onRename=${onRename} />
      <p class="hint">${cluster.summary}</p>
      ${cluster.outcome_lines.map((line) => html`<p class="outcome">${line}</p>`)}
      <ul>${cluster.traits.slice(0, TRAITS).map(({ text }) => html`<li>${text}</li>`)}</ul>
      ${cluster.words.length > 0 && html`<p>Words: ${cluster.words.join(", ")}</p>`}
      ${shown.map((column) => html`
        <div class="examples">${cluster.examples.slice(0, EXAMPLES[column.type]).map((row) => html`<${Example} job=${job} column=${column} row=${row} />`)}</div>`)}
      ${rules.map(({ order, text, coverage, precision }) => html`
        <p class="rule">Rule ${order}: ${text}<small>Covers ${percent(coverage)} of the cluster, and is right for ${percent(precision)}.</small></p>`)}
      <p class="hint">Typical rows: ${cluster.examples.join(", ")}</p>
    </article>`;
}

function Title({ job, cluster, onRename }) {
  const [editing, setEditing] = useState(null);
  const control = useRef();
  useLayoutEffect(() => {
    if (editing !== null) control.current.focus();
    if (editing) control.current.select();
  }, [editing]);
  async function save(options) {
    await call("PATCH", `/jobs/${job.id}/clusters/${cluster.id}`, { name: control.current.value }, options);
    setEditing(false);
    onRename();
  }
  return editing ? html`
    <${Action} work=${save} text="Save">
      <input ref=${control} defaultValue=${cluster.name} required pattern=".*\\S.*" maxlength="200" aria-label=${`Name of cluster ${cluster.id}`}
        onKeyDown=${({ key }) => key === "Escape" && setEditing(false)} />
    <//>` : html`
    <div class="title">
      <h3><${Name} of=${cluster} /></h3>
      <button ref=${control} class="link" aria-label=${`Rename cluster ${cluster.id}`} onClick=${() => setEditing(true)}>Rename</button>
    </div>`;
}

/** Nothing, for a row that lacks this medium. */
function Example({ job, column: { name, type }, row }) {
  const { value } = useLoad(async (options) => {
    const blob = await getBlob(withQuery(`/jobs/${job.id}/examples/${row}`, { column: name }), options);
    if (type === "text") return blob.text();
    const url = URL.createObjectURL(blob);
    options.signal.addEventListener("abort", () => URL.revokeObjectURL(url));
    return url;
  }, [row]);
  const label = `${name} of row ${row}`;
  if (!value) return null;
  if (type === "text") return html`<q>${value}</q>`;
  return type === "image" ? html`<img src=${value} alt=${label} />` : html`<${type} src=${value} controls loop=${type === "video"} aria-label=${label} />`;
}
