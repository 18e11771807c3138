// Building blocks.

import { html } from "../vendor/preact.js";
import { download } from "./api.js";
import { clusterTitle } from "./format.js";
import { useAction } from "./hooks.js";
import { Failure, LABELS } from "./messages.js";

export const Panel = ({ title, hint, children }) => html`
  <section class="panel"><h2>${title}</h2>${hint && html`<p class="hint">${hint}</p>`}${children}</section>`;

export const Fold = ({ title, children }) => html`<details><summary>${title}</summary>${children}</details>`;

/** A region that scrolls, by keyboard too. */
export const Scroll = ({ label, children }) => html`<div class="scroll" role="region" aria-label=${label} tabindex="0">${children}</div>`;

export const Table = ({ label, header, children }) => html`
  <${Scroll} label=${label}>
    <table>
      <thead><tr>${header.map((text) => html`<th scope="col">${text}</th>`)}</tr></thead>
      <tbody>${children}</tbody>
    </table>
  <//>`;

/** What `children(value)` shows once it has loaded, or why it has not. */
export function Loaded({ state: { value, error }, waiting = "Loading…", children }) {
  if (error) return html`<${Failure} of=${error} />`;
  return value ? children(value) : html`<p class="hint" role="status">${waiting}</p>`;
}

/** A control under its label. That of an `option` is the one that messages use. */
export const Field = ({ option, label = LABELS[option], hint, children }) => html`
  <div class="field"><label><span>${label}</span>${children}</label>${hint && html`<small>${hint}</small>`}</div>`;

/** `choices` are pairs of a value and its text. */
export const Select = ({ choices, onChange, ...rest }) => html`
  <select ...${rest} onChange=${({ target }) => onChange(target.value)}>
    ${choices.map(([value, text]) => html`<option value=${value}>${text}</option>`)}
  </select>`;

export const Choice = ({ option, label, hint, ...rest }) => html`
  <${Field} ...${{ option, label, hint }}><${Select} data-option=${option} ...${rest} /><//>`;

/** It keeps what is being typed through any redrawing, and reports on leaving. */
export const Text = ({ option, label, hint, value, onChange, ...rest }) => html`
  <${Field} ...${{ option, label, hint }}>
    <input data-option=${option} defaultValue=${value} autocomplete="off" ...${rest} onChange=${({ target }) => onChange?.(target.value)} />
  <//>`;

export const Tick = ({ option, label = LABELS[option], onChange, ...rest }) => html`
  <label class="tick"><input type="checkbox" data-option=${option} ...${rest} onChange=${({ target }) => onChange(target.checked)} />${label}</label>`;

/** A button that rests while it does its `work`, with any fields before it and any failure after. */
export function Action({ work, text, label, kind, children }) {
  const { run, busy, error } = useAction(work);
  return html`
    <form class=${children ? "action" : "action bare"} onSubmit=${run}>
      ${children}
      <button class=${kind} aria-label=${label} aria-disabled=${Boolean(busy)}>${text}</button>
      <${Failure} of=${error} />
    </form>`;
}

export const Download = ({ path, ...rest }) => html`<${Action} work=${() => download(path)} ...${rest} />`;

export function FileDrop({ label, title, hint, onFile }) {
  function choose({ target }) {
    const [file] = target.files;
    target.value = ""; // so that the same file can be chosen again
    if (file) onFile(file);
  }
  function drop(event) {
    event.preventDefault();
    if (event.dataTransfer.files.length) onFile(event.dataTransfer.files[0]);
  }
  return html`
    <label class="drop" onDragOver=${(event) => event.preventDefault()} onDrop=${drop}>
      <strong>${title}</strong><span class="hint">${hint}</span>
      <input type="file" aria-label=${label} onChange=${choose} />
    </label>`;
}

/** How far a file has gone up; after that, `then`. */
export const Uploading = ({ sent, then }) => html`
  <div class="uploading" role="status">
    <span>${sent < 1 ? `Uploading: ${Math.floor(100 * sent)}%` : then}</span>
    <progress aria-label="Upload" key=${sent < 1} ...${sent < 1 ? { value: sent } : {}} />
  </div>`;

const SHAPES = ["symbolCircle", "symbolTriangle", "symbolSquare", "symbolCross", "symbolStar", "symbolDiamond", "symbolWye"];

/** The outline of a cluster's dots. */
export const outline = ({ shape }, area) => d3.symbol(d3[SHAPES[shape % SHAPES.length]], area)();

export const Name = ({ of }) => html`
  <svg class="swatch" viewBox="-9 -9 18 18" aria-hidden="true"><path d=${outline(of, 130)} fill=${of.color} /></svg>${clusterTitle(of)}`;

/** A share as a bar, on a scale that ends at `most`; `tick` marks another to compare with. */
export const Bar = ({ share, most = 1, tick, color, text }) => html`
  <div class="bar">
    <span>${text}</span>
    <svg viewBox="0 0 102 14" preserveAspectRatio="none" aria-hidden="true">
      <rect y="2" height="10" width=${(100 * share) / most} fill=${color} />
      ${tick >= 0 && html`<rect x=${(100 * tick) / most} height="14" width="1" />`}
    </svg>
  </div>`;
