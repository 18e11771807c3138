// Other clusters of the same rows, and what to do when there are new rows.

import { call, Problem } from "../base/api.js";
import { Desk, go } from "../base/desk.js";
import { counted, percent } from "../base/format.js";
import { Action, Bar, Panel } from "../base/parts.js";
import { clusterCount, smallestShare, smallestShareText } from "../base/typed.js";
import { JobPicker } from "../jobs/picker.js";
import { Draft } from "../setup/draft.js";
import { Sizes } from "../setup/steering.js";
import { html, useContext, useState } from "../vendor/preact.js";

const LISTED = 12;
const GREY = "#8993a3";

/** Gives a function that starts a job from this one, by one of its routes, and opens it. */
export function useRepublish(job) {
  const { files } = useContext(Desk);
  return async (route, body, options) => {
    const { id } = await call("POST", `/jobs/${job.id}/${route}`, body, options);
    files.set(id, files.get(job.id));
    go(`/jobs/${id}`);
  };
}

export function Adjust({ job, result, onChange }) {
  const { edit } = useContext(Desk);
  const republish = useRepublish(job);
  const recut = (body, options) => republish("recut", body, options);
  return html`
    <${Panel} title="Ways to group these rows" hint=${result.views.length > 1 ? "A table can hold several. Pick the one that suits your use." : "Only one was found."}>
      <div class="views">${result.views.map((view, at) => html`<${View} view=${view} own=${at ? null : result.clusters} recut=${recut} />`)}</div>
    <//>
    <div class="pair">
      <${Recut} job=${job} result=${result} recut=${recut} />
      <${Compare} job=${job} />
      <${Panel} title="Other columns or settings" hint="Starts from this job's settings, and trains anew.">
        <button onClick=${onChange}>Change the settings</button>
      <//>
      <${Panel} title="A newer file" hint="Clusters that continue keep their numbers, names and colours.">
        <button onClick=${() => edit(Draft.continuing(job))}>Refit from this job</button>
      <//>
    </div>`;
}

/** The published view has its `own` clusters, and any other a sketch of them. */
function View({ view: { id, k, columns, clusters: sketched }, own, recut }) {
  const title = k > 1 ? `${k} clusters by ${columns.join(", ")}` : "One cluster";
  const listed = (own ?? sketched).slice(0, LISTED);
  return html`
    <article class=${own ? "view current" : "view"}>
      <h3>${title}</h3>
      <ul>${listed.map(({ name, share, color = GREY }) => html`<li>${name}<${Bar} share=${share} color=${color} text=${percent(share)} /></li>`)}</ul>
      ${listed.length > 0 && k > listed.length && html`<p class="hint">And ${counted(k - listed.length, "smaller one")}.</p>`}
      ${own ? html`<strong>This job</strong>` : html`<${Action} text="Use this grouping" label=${`Use ${title}`} work=${(options) => recut({ view: id }, options)} />`}
    </article>`;
}

function Recut({ job, result: { alternatives }, recut }) {
  const bound = (name) => ({ name, value: name === "k" ? "" : smallestShareText(job.options.min_share) });
  function submit(options, typed) {
    const body = { k: clusterCount(typed.k), min_share: smallestShare(typed.min_share) ?? 0 };
    if (!body.k && body.min_share === job.options.min_share) throw new Problem({ message: "Change `k` or `min_share` first." });
    return recut(body, options);
  }
  const worth = alternatives.length ? ` Also worth a look: ${alternatives.map(({ k }) => k).join(", ")}.` : "";
  return html`
    <${Panel} title="More or fewer clusters" hint=${`Makes a new job, with no training. Clusters that stay as they are keep their names and colours.${worth}`}>
      <${Action} text="Re-cut" work=${submit}><div class="fields"><${Sizes} bound=${bound} /></div><//>
    <//>`;
}

function Compare({ job }) {
  const [other, setOther] = useState(job.recut_of ?? job.simplified_from ?? job.options.start_from ?? "");
  return html`
    <${Panel} title="Compare with another job" hint="Shows where the rows of each of its clusters go in this one.">
      <${Action} text="Compare" work=${() => go(`/jobs/${job.id}/compare/${other}`)}>
        <div class="fields"><${JobPicker} label="Other job" required except=${job.id} none="choose one" value=${other} onChange=${setOther} /></div>
      <//>
    <//>`;
}
