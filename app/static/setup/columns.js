// Each column: what it holds, its type, and what is done with it.

import { reference } from "../base/api.js";
import { count } from "../base/format.js";
import { useGet } from "../base/hooks.js";
import { COLUMN_LABELS, Words } from "../base/messages.js";
import { Choice, Field, Panel, Select, Text } from "../base/parts.js";
import { missingCodes } from "../base/typed.js";
import { html, useState } from "../vendor/preact.js";
import { ROLES } from "./choices.js";
import { naturally, Order } from "./order.js";

const PAGE = 60;
const LEVELS_SHOWN = 6;
const ENCODED = ["text", "image", "audio", "video"];
const PLAINLY = {
  numeric: "number", categorical: "category", ordinal: "ordered levels", datetime: "date or time",
  quantity: "number with a unit", choices: "several choices", vector: "list of numbers",
};
export const typeName = (type) => PLAINLY[type] ?? type;
const TYPES = reference.components.schemas.ColumnSummary.properties.type.enum.toReversed().map((type) => [type, typeName(type)]);
export const USES = new Map([...Object.entries(ROLES).map(([option, role]) => [role, COLUMN_LABELS[option]]), ["identifier", "Names rows"]]);

/** Of the table that is clustered; or, `ofLines`, of the file before it is rolled up. */
export function Columns({ draft, ofLines }) {
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE);
  const { found } = draft;
  const [columns, preview] = ofLines ? [found.lines.columns, found.lines_preview] : [found.columns, found.preview];
  const matching = columns.map((column, at) => ({ ...column, ...preview[at] })).filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
  const title = ofLines ? "Columns of the lines" : found.lines ? "Columns after the roll-up" : "Columns";
  return html`
    <${Panel} title=${title}>
      ${columns.length > PAGE && html`
        <${Field} label="Find a column"><input type="search" value=${search} onInput=${({ target }) => setSearch(target.value)} /><//>`}
      <ul class="column-list" data-option="columns" tabindex="-1">
        <li class="heads" aria-hidden="true">${["Column", "Holds", "Type", ofLines ? "" : "Use"].map((text) => html`<span>${text}</span>`)}</li>
        ${matching.slice(0, limit).map((column) => html`
          <${Column} key=${column.name} draft=${draft} column=${column} typed=${ofLines || !found.lines} cast=${!ofLines} />`)}
      </ul>
      ${matching.length > limit && html`<button onClick=${() => setLimit(4 * limit)}>Show more of the ${count(matching.length)} columns</button>`}
    <//>`;
}

function holdings({ range, levels, type, first }) {
  if (range) return range.join(" to ");
  const some = levels.length ? levels : first.filter((cell) => cell !== null).slice(0, 2);
  return some.slice(0, LEVELS_SHOWN).join(type === "ordinal" ? " < " : ", ") + (some.length === levels.length && some.length <= LEVELS_SHOWN ? "" : ", …");
}

/** Its type can be set if it is `typed`, and its use if it is `cast`. Until the service has answered, the wish is shown. */
function Column({ draft, column, typed, cast }) {
  const [open, setOpen] = useState(false);
  const { name } = column;
  const own = draft.choices.columns.get(name) ?? {};
  const type = (!draft.settled && own.type) || column.type;
  const role = (!draft.settled && draft.choices.roles.get(name)) || column.role;
  const set = (changes) => draft.change((choices) => choices.setColumn(name, changes));
  function setType(chosen) {
    const ordered = chosen === "ordinal" && column.levels.length > 1;
    set({ type: chosen, encoder: null, levels: ordered ? naturally(column.levels) : null });
    if (ordered) setOpen(true);
  }
  function setRole(chosen) {
    draft.change((choices) => {
      choices.setRole(name, chosen);
      if (type === "identifier" && chosen !== "unused") choices.setColumn(name, { type: "categorical" });
    });
  }
  const uses = [...USES].filter(([each]) => each !== "identifier" || role === each);
  return html`
    <li class=${["unused", "identifier"].includes(role) ? "aside" : null}>
      <div><strong>${name}</strong><small><${Words} text=${column.reason} /></small></div>
      <div class="holds"><span>${holdings(column)}</span>${column.missing > 0 && html`<small>${count(column.missing)} missing</small>`}</div>
      ${typed ? html`<${Select} aria-label=${`Type of ${name}`} choices=${TYPES} value=${type} onChange=${setType} />` : html`<span>${typeName(type)}</span>`}
      ${cast ? html`<${Select} aria-label=${`Use of ${name}`} choices=${uses} value=${role} onChange=${setRole} />` : html`<span />`}
      <button class="link" aria-label=${`More for ${name}`} aria-expanded=${open} onClick=${() => setOpen(!open)}>${open ? "Less" : "More"}</button>
      ${open && html`
        <div class="fields">
          ${typed && html`
            <${Field} label=${COLUMN_LABELS.missing} hint="One on each line, such as -999">
              <textarea rows="2" defaultValue=${(own.missing ?? column.missing_codes).join("\n")}
                onChange=${({ target }) => set({ missing: missingCodes(target.value, column) })} />
            <//>`}
          ${cast && html`
            <${Text} label=${COLUMN_LABELS.weight} hint="2 counts it twice as much" placeholder="1" inputmode="decimal"
              value=${own.weight} onChange=${(weight) => set({ weight })} />`}
          ${ENCODED.includes(type) && html`<${Encoder} value=${own.encoder ?? ""} onChange=${(encoder) => set({ encoder: encoder || null })} />`}
          ${typed && type === "ordinal" && html`<${Order} levels=${own.levels ?? column.levels} onChange=${(levels) => set({ type, levels })} />`}
        </div>`}
    </li>`;
}

function Encoder(given) {
  const { encoders = [] } = useGet("/encoders").value ?? {};
  return html`<${Choice} label=${COLUMN_LABELS.encoder} choices=${[["", "automatic"], ...encoders.map((name) => [name, name])]} ...${given} />`;
}
