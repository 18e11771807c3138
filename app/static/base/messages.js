// The service's messages name options. Here each becomes the label of its control, and leads to it.

import { createContext, html, useContext } from "../vendor/preact.js";

/** Options that have a control of their own. */
export const LABELS = {
  k: "Number of clusters",
  min_share: "Smallest cluster",
  guide: "Guide by the outcome",
  method: "Method",
  features: "Text and media",
  start_from: "Continue from",
  "group_by.key": "Roll up by",
  "group_by.date": "Date of each line",
  optional: "Columns that may be absent",
  "table.sheet": "Sheet",
  "table.header_row": "Header line",
  "table.delimiter": "Between cells",
  "table.encoding": "Encoding",
  "table.decimal": "Decimal mark",
  "table.day_first": "Dates",
};

/** Options that are set in the list of columns. */
export const COLUMN_LABELS = {
  use: "Cluster on it",
  describe: "Describe only",
  outcome: "Outcome",
  row_weight: "Row weight",
  ignore: "Leave out",
  columns: "Columns",
  levels: "Order",
  missing: "Codes for missing",
  weight: "Importance",
  encoder: "Encoder",
};

/** A function of an option, that opens the screen with its control. */
export const Elsewhere = createContext(null);

const USERS_TEXT = String.raw`(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`;
const FOR_PROGRAMS = " \\(`.*`\\)(?=\\.|$)"; // an aside, with what a program would send
const OPTION = "(?:the option )?`([\\w.]+)`|\\b(table\\.\\w+)|^(k|min_share)(?=:)";
const PARTS = new RegExp(`${USERS_TEXT}|(${FOR_PROGRAMS})|${OPTION}`, "g");
const RENDER_MS = 100;

function focusOn(option) {
  const target = document.querySelector(`[data-option="${option in LABELS ? option : "columns"}"]:not([hidden] *)`);
  if (!target) return false;
  target.closest("details")?.setAttribute("open", "");
  target.scrollIntoView({ block: "center" });
  target.focus();
  return true;
}

function Control({ option }) {
  const open = useContext(Elsewhere);
  const label = `“${LABELS[option] ?? COLUMN_LABELS[option]}”`;
  function reveal() {
    if (focusOn(option)) return;
    open?.(option);
    setTimeout(() => focusOn(option), RENDER_MS);
  }
  return html`<button type="button" class="link" onClick=${reveal}>${label}</button>`;
}

/** A message. What it quotes of the user's file stays as it is. */
export function Words({ text }) {
  const pieces = [];
  let passed = 0;
  for (const { 0: whole, 1: aside, index, ...names } of text.matchAll(PARTS)) {
    const option = names[2] ?? names[3] ?? names[4];
    const known = Object.hasOwn({ ...LABELS, ...COLUMN_LABELS }, option);
    pieces.push(text.slice(passed, index), known ? html`<${Control} option=${option} />` : aside ? "" : option ?? whole);
    passed = index + whole.length;
  }
  return [...pieces, text.slice(passed)];
}

/** Of many that have one cause, the first is shown and the rest are folded. */
export function Warnings({ of }) {
  const said = ({ message }) => html`<p><${Words} text=${message} /></p>`;
  return d3.groups(of, ({ code }) => code).map(([code, [first, ...rest]]) => html`
    <div class="notice" key=${code}>
      ${said(first)}
      ${rest.length > 1 ? html`<details><summary>${rest.length} more like this</summary>${rest.map(said)}</details>` : rest.map(said)}
    </div>`);
}

export const Failure = ({ of }) => of && html`<p class="notice error" role="alert"><${Words} text=${of.message} /></p>`;
