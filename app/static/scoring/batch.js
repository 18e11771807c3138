// A file that was scored: its drift, its outcomes and its labels.

import { call } from "../base/api.js";
import { go } from "../base/desk.js";
import { counted, fileOf, percent } from "../base/format.js";
import { useGet, useTitle } from "../base/hooks.js";
import { Elsewhere, Warnings } from "../base/messages.js";
import { Action, Bar, Choice, Fold, Loaded, Name, Table } from "../base/parts.js";
import { Unfinished, useWork } from "../jobs/work.js";
import { Labels } from "../result/takeaway.js";
import { html, useState } from "../vendor/preact.js";

export function BatchScreen({ id }) {
  const state = useGet(`/batches/${id}`);
  const result = useGet(state.value && `/jobs/${state.value.job_id}/clusters`);
  useTitle("A scored file");
  return html`
    <${Loaded} state=${state}>${(batch) => {
      const back = `/jobs/${batch.job_id}/score`;
      async function remove(options) {
        if (!confirm(`Delete “${fileOf(batch)}” and its labels?`)) return;
        await call("DELETE", `/batches/${id}`, undefined, options);
        go(back);
      }
      return html`
        <h1>${fileOf(batch)}</h1>
        <div class="row"><a href=${`#${back}`}>The job that scored it</a><${Action} text="Delete" kind="link" work=${remove} /></div>
        <${Elsewhere.Provider} value=${() => go(back)}>
          <section class="panel"><${Batch} id=${id} ...${result.value} /></section>
        <//>`;
    }}<//>`;
}

/** `clusters` are those of the job that scores it, and `outcome_row` says which value to show first. */
export function Batch({ id, clusters, outcome_row }) {
  const path = `/batches/${id}`;
  return html`
    <${Loaded} state=${useWork(path)}>${(batch) => (batch.status !== "succeeded" ? html`<${Unfinished} path=${path} work=${batch} />` : html`
      <h3>${counted(batch.rows - batch.refused, "row")} scored</h3>
      <${Warnings} of=${batch.warnings} />
      <${Drift} ...${batch.drift} />
      ${clusters && html`<${ThenAndNow} clusters=${clusters} batch=${batch} watched=${outcome_row?.level} />`}
      <${Labels} path=${path} />`)}
    <//>`;
}

const Drift = ({ drifted, causes, outliers, psi, columns }) => html`
  <p class=${drifted ? "notice" : "notice good"}>
    ${drifted ? `These rows have drifted from those that were clustered: ${causes.join("; ")}.` : "No drift: these rows look like those that were clustered."}
  </p>
  <${Fold} title="Details of the drift">
    <p>The population stability index of the clusters' shares is ${psi.toFixed(3)}.${outliers !== null && ` ${percent(outliers)} of the rows are outliers.`}</p>
    <ul>${columns.map((each) => html`<li>${each.column}: ${each.psi.toFixed(3)}</li>`)}</ul>
  <//>`;

function ThenAndNow({ clusters, batch: { drift: { shares }, outcomes }, watched }) {
  const [chosen, setChosen] = useState(null);
  const values = Object.keys(outcomes?.[0].texts ?? {});
  const value = chosen ?? watched ?? values[0];
  const what = outcomes && (outcomes[0].then.rates ? `${outcomes[0].then.column} is ${value}` : `Mean ${outcomes[0].then.column}`);
  const most = d3.max([...shares, ...clusters.map(({ share }) => share)]);
  return html`
    <div class="bars">
      <${Table} label="Then and now" header=${["Cluster", "Share then", "Share now", ...(outcomes ? [`${what}, then`, `${what}, now`] : [])]}>
        ${clusters.map((cluster, at) => html`
          <tr>
            <th scope="row"><${Name} of=${cluster} /></th>
            ${[cluster.share, shares[at]].map((share) => html`<td><${Bar} share=${share} most=${most} color=${cluster.color} text=${percent(share)} /></td>`)}
            ${outcomes?.find((each) => each.cluster === cluster.id)?.texts[value]?.map((text) => html`<td>${text}</td>`)}
          </tr>`)}
      <//>
    </div>
    ${values.length > 1 && html`<${Choice} label="Value to compare" value=${value} onChange=${setChosen} choices=${values.map((each) => [each, each])} />`}`;
}
