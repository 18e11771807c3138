// What the clusters are.

import { count, counted } from "../base/format.js";
import { useGet } from "../base/hooks.js";
import { Words } from "../base/messages.js";
import { Bar, Choice, Loaded, Name, Panel, Scroll, Table } from "../base/parts.js";
import { typeName, USES } from "../setup/columns.js";
import { html, useState } from "../vendor/preact.js";
import { Card } from "./card.js";
import { DecisionChart, MapChart, ScoreChart } from "./charts.js";
import { Heat } from "./heat.js";

export function Overview({ job, result, outcomeValue, setOutcomeValue, onRename }) {
  const path = `/jobs/${job.id}`;
  const rules = useGet(result.k > 1 && result.heat.length > 0 && `${path}/rules`).value;
  const map = useGet(`${path}/map`);
  const distributions = useGet(`${path}/distributions`).value?.columns ?? [];
  const values = Object.keys(result.outcome?.rates ?? {});
  const others = result.views.length - 1;
  return html`
    <${Panel} title="At a glance" hint="Orange is above the other rows and blue below them; the deeper, the further.">
      <${Heat} result=${result} />
      <div class="row spread">
        ${values.length > 1 && html`
          <${Choice} label=${`Value of ${result.outcome.column} to show`} value=${outcomeValue} onChange=${setOutcomeValue}
            choices=${[["", values.length > 2 ? "the commonest" : "the rarer"], ...values.map((value) => [value, value])]} />`}
        ${others > 0 && html`<a href=${`#${path}/adjust`}>See ${counted(others, "other way")} to group these rows</a>`}
      </div>
    <//>
    <div class="cards">
      ${result.clusters.map((cluster, at) => html`<${Card} key=${cluster.id} job=${job} cluster=${cluster} rules=${rules?.clusters[at].rules} onRename=${onRename} />`)}
    </div>
    ${rules && html`<p class="hint">${rules.summary}</p>`}
    <div class="pair">
      <${Panel} title="Map" hint="A sample of rows. Those that lie near each other are alike.">
        <div class="map"><${Loaded} state=${map} waiting="Laying out the map…">${({ points }) => html`<${MapChart} points=${points} clusters=${result.clusters} />`}<//></div>
      <//>
      ${distributions.length > 0 && html`<${Distributions} result=${result} columns=${distributions} />`}
    </div>
    <${Details} job=${job} result=${result} />`;
}

function Distributions({ result: { influence, clusters }, columns }) {
  const [chosen, setChosen] = useState(0);
  const explained = new Map(influence.map((each) => [each.column, each]));
  const ranked = d3.sort(columns, ({ column }) => -(explained.get(column)?.influence ?? -1));
  const { bins, overall, clusters: shares, texts } = ranked[chosen];
  const filled = d3.range(bins.length).filter((bin) => overall[bin] > 0);
  const most = d3.max([overall, ...shares].flat());
  return html`
    <${Panel} title="One column, cluster by cluster" hint="Bars are the share of the cluster's rows. Black ticks are the whole table.">
      <${Choice} label="Column" value=${chosen} onChange=${setChosen}
        choices=${ranked.map(({ column }, at) => [at, `${column} (${explained.get(column)?.text ?? "described only"})`])} />
      <div class="bars">
        <${Table} label="The column's values" header=${["Value", ...clusters.map((cluster) => html`<${Name} of=${cluster} />`)]}>
          ${filled.map((bin) => html`
            <tr>
              <th scope="row">${bins[bin]}</th>
              ${clusters.map(({ color }, at) => html`<td><${Bar} share=${shares[at][bin]} most=${most} tick=${overall[bin]} color=${color} text=${texts[at][bin]} /></td>`)}
            </tr>`)}
        <//>
      </div>
    <//>`;
}

/** For those who know the method. Nothing is loaded until it is opened. */
function Details({ job, result }) {
  const [open, setOpen] = useState(false);
  const graph = useGet(open && `/jobs/${job.id}/decision-graph`);
  return html`
    <details class="panel" onToggle=${({ target }) => setOpen(target.open)}>
      <summary>Details: quality, density peaks, and how the file was read</summary>
      ${open && html`
        <p>${result.details} ${result.guide?.summary}</p>
        <${Scroll} label="Each cluster's stability"><ul>${result.clusters.map((each) => html`<li><${Name} of=${each} />: ${each.details}</li>`)}</ul><//>
        <div class="pair">
          <figure>
            <${Loaded} state=${graph}>${({ points }) => html`<${DecisionChart} points=${points} clusters=${result.clusters} />`}<//>
            <figcaption class="hint">A cluster's peak is dense, and far from any denser row.</figcaption>
          </figure>
          ${result.scores.length > 0 && html`
            <figure><${ScoreChart} ...${result} /><figcaption class="hint">Higher is better. The ring marks this result.</figcaption></figure>`}
        </div>
        <${Table} label="How the file was read" header=${["Column", "Type", "Use", "Missing", "Why"]}>
          ${job.table.columns.map(({ name, type, role, missing, reason }) => html`
            <tr><th scope="row">${name}</th><td>${typeName(type)}</td><td>${USES.get(role)}</td><td>${count(missing)}</td><td><${Words} text=${reason} /></td></tr>`)}
        <//>`}
    </details>`;
}
