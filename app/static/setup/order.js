// The order of a column's levels.

import { COLUMN_LABELS } from "../base/messages.js";
import { html, useLayoutEffect, useRef } from "../vendor/preact.js";

const collator = new Intl.Collator("en", { numeric: true });

/** The first number in a level, as in `18-25`, `-3` or `$1,000 or more`. What lies under it comes just before. */
function sizeOf(level) {
  const [digits] = String(level).match(/(?<!\w)-?\d[\d,]*(\.\d+)?/) ?? [];
  return Number(digits?.replaceAll(",", "")) - (/^(<|under|less|below)/i.test(level) ? 1e-6 : 0);
}

/** A first guess: by their numbers if all have one, or else by the alphabet. */
export function naturally(levels) {
  const numbered = levels.every((level) => !Number.isNaN(sizeOf(level)));
  return levels.toSorted((one, other) => (numbered && sizeOf(one) - sizeOf(other)) || collator.compare(one, other));
}

export function Order({ levels, onChange }) {
  const pressed = useRef();
  useLayoutEffect(() => pressed.current?.focus(), [levels.join("\n")]); // a row that moves loses the focus
  function move(from, to, button) {
    if (to < 0 || to >= levels.length) return;
    pressed.current = button;
    onChange(levels.with(from, levels[to]).with(to, levels[from]));
  }
  const mover = (at, step, way, arrow) => html`
    <button aria-label=${`Move ${levels[at]} ${way}`} onClick=${({ target }) => move(at, at + step, target)}>${arrow}</button>`;
  return html`
    <fieldset class="order">
      <legend>${COLUMN_LABELS.levels}, lowest first</legend>
      <ol>${levels.map((level, at) => html`<li key=${level}><span>${level}</span>${mover(at, -1, "up", "↑")}${mover(at, 1, "down", "↓")}</li>`)}</ol>
    </fieldset>`;
}
