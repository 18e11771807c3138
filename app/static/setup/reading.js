// How a file is written, and its first rows.

import { Choice, Table, Text } from "../base/parts.js";
import { html } from "../vendor/preact.js";

const MOST_COLUMNS = 100; // more would not be scrolled through
const LISTS = {
  delimiter: { ",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space", ":": "colon" },
  encoding: {
    "utf-8": "UTF-8", "utf-16": "UTF-16", cp1252: "Western (Windows)", "mac-roman": "Western (Mac)",
    cp1250: "Central European", cp1251: "Cyrillic", "koi8-r": "Cyrillic (KOI8-R)", cp1253: "Greek", cp1254: "Turkish",
    cp1255: "Hebrew", cp1256: "Arabic", cp1257: "Baltic", cp874: "Thai", cp1258: "Vietnamese", cp932: "Japanese (Shift JIS)",
    euc_jp: "Japanese (EUC)", gb18030: "Chinese, simplified", cp950: "Chinese, traditional", cp949: "Korean",
  },
  decimal: { ".": "point: 1,234.5", ",": "comma: 1.234,5" },
  day_first: { true: "day first: 31/12", false: "month first: 12/31" },
};

/** `table` holds the text of each control. With no inspection `found`, all are offered. */
export function ReadingControls({ table, found, onChange }) {
  const seen = found?.conventions ?? {};
  const applies = (name) => !found || table[name] || seen[name] !== null;
  const common = (name) => ({ option: `table.${name}`, value: table[name] ?? "", onChange: (value) => onChange(name, value) });
  function list(name, known = LISTS[name]) {
    const automatic = table[name] || seen[name] == null ? "automatic" : `${known[seen[name]] ?? seen[name]} (found)`;
    const choices = new Map([["", automatic], ...(table[name] ? [[table[name], table[name]]] : []), ...Object.entries(known)]);
    return html`<${Choice} key=${name} ...${common(name)} choices=${[...choices]} />`;
  }
  const sheets = Object.fromEntries((found?.sheets ?? []).map((name) => [name, name]));
  return html`
    <div class="fields">
      ${applies("sheet") && (found ? list("sheet", sheets) : html`<${Text} ...${common("sheet")} placeholder="automatic" />`)}
      ${applies("header_row") && html`
        <${Text} key="header" ...${common("header_row")} inputmode="numeric" hint="0 if there is none"
          placeholder=${seen.header_row == null ? "automatic" : `${seen.header_row || "none"} (found)`} />`}
      ${["delimiter", "encoding"].filter(applies).map((name) => list(name))}
      ${list("decimal")}
      ${list("day_first")}
    </div>`;
}

export function FirstRows({ preview }) {
  const shown = preview.slice(0, MOST_COLUMNS);
  const cell = (value) => html`<td class=${value === null ? "missing" : typeof value}>${value ?? "missing"}</td>`;
  return html`
    <div class="first-rows">
      <${Table} label="The first rows" header=${shown.map(({ name }) => name)}>
        ${shown[0].first.map((_, row) => html`<tr>${shown.map(({ first }) => cell(first[row]))}</tr>`)}
      <//>
    </div>
    ${shown.length < preview.length && html`<p class="hint">These are the first ${MOST_COLUMNS} columns.</p>`}`;
}
