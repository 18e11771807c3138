// What kind of clusters to look for.

import { get } from "../base/api.js";
import { Choice, Fold, Panel, Text, Tick } from "../base/parts.js";
import { JobPicker } from "../jobs/picker.js";
import { html } from "../vendor/preact.js";

const METHODS = [["auto", "automatic"], ["dpc-sdae", "DPC-SDAE"], ["hocfs", "HOCFS"]];
const FEATURES = [["pretrained", "pretrained encoders"], ["raw", "raw, with no download"]];

/** For a fit and for a re-cut. `bound(name)` gives a control its value and its handler. */
export const Sizes = ({ bound }) => html`
  <${Text} option="k" ...${bound("k")} placeholder="automatic" hint="Such as 5, or 4 to 7" />
  <${Text} option="min_share" ...${bound("min_share")} placeholder="any" inputmode="decimal" hint="As a percentage of the rows" />`;

export function Steering({ draft }) {
  const { choices, found } = draft;
  const { settings } = choices;
  const bound = (name, otherwise = "") => ({ value: settings[name] || otherwise, onChange: (value) => draft.change(() => choices.set(name, value)) });
  const names = (found?.lines ?? found)?.columns.map(({ name }) => name) ?? [settings.key, settings.date].filter(Boolean);
  const columns = (none, except) => [["", none], ...names.filter((name) => name !== except).map((name) => [name, name])];
  const present = (name) => ({ ...bound(name), value: names.includes(settings[name]) ? settings[name] : "" });
  const outcome = found ? found.columns.some(({ role }) => role === "outcome") : choices.having("outcome").length > 0;
  async function continueFrom(id) {
    draft.change(() => choices.set("start_from", id));
    const job = id && (await get(`/jobs/${id}`).catch(() => null)); // reading the file reports any failure
    if (job && settings.start_from === id) draft.continueFrom(job);
  }
  return html`
    <${Panel} title="Steering" hint="All of this is optional.">
      <div class="fields">
        <${Sizes} key=${`sizes ${draft.edition}`} bound=${bound} />
        <${Choice} option="group_by.key" ...${present("key")} choices=${columns("no roll-up")} hint="One row for each customer, say, from lines of purchases" />
        ${names.includes(settings.key) && html`
          <${Choice} option="group_by.date" ...${present("date")} choices=${columns("none", settings.key)} hint="Gives recency and tenure" />`}
        <${JobPicker} option="start_from" none="no earlier job" value=${settings.start_from} onChange=${continueFrom} hint="Its clusters keep their numbers and names" />
      </div>
      <${Tick} option="guide" checked=${outcome && settings.guide} disabled=${!outcome} onChange=${bound("guide").onChange} />
      <small>${outcome ? "Looks for clusters that differ in it." : "For this, set one column's use to “Outcome”."}</small>
      <${Fold} title="Details">
        <div class="fields">
          <${Choice} option="method" ...${bound("method", "auto")} choices=${METHODS} />
          <${Choice} option="features" ...${bound("features", "pretrained")} choices=${FEATURES} />
        </div>
      <//>
    <//>`;
}
