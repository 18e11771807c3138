// One job: its progress, and then its result or its error.

import { Desk, go } from "../base/desk.js";
import { fileOf } from "../base/format.js";
import { useTitle } from "../base/hooks.js";
import { Elsewhere } from "../base/messages.js";
import { Loaded } from "../base/parts.js";
import { Result } from "../result/result.js";
import { Draft } from "../setup/draft.js";
import { html, useContext } from "../vendor/preact.js";
import { isActive, Unfinished, useWork } from "./work.js";

export function Job({ id, tab }) {
  const state = useWork(`/jobs/${id}`);
  useTitle(state.value ? fileOf(state.value) : "Job");
  return html`<${Loaded} state=${state}>${(job) => html`<${Shown} job=${job} tab=${tab} />`}<//>`;
}

function Shown({ job, tab }) {
  const { edit, files } = useContext(Desk);
  const change = () => edit(new Draft(job.asked, files.get(job.id)));
  const source = job.status === "succeeded" ? job.id : job.recut_of ?? job.simplified_from;
  const open = (option) => (source && ["k", "min_share"].includes(option) ? go(`/jobs/${source}/adjust`) : change());
  return html`
    <${Elsewhere.Provider} value=${open}>
      ${job.status === "succeeded" ? html`<${Result} job=${job} tab=${tab} onChange=${change} />` : html`
        <h1>${fileOf(job)}</h1>
        <section class="panel">
          <${Unfinished} path=${`/jobs/${job.id}`} work=${job} />
          ${!isActive(job) && (source
            ? html`<a href=${`#/jobs/${source}/adjust`}>Back to the job that it was made from</a>`
            : html`<button class="primary" onClick=${change}>Back to the settings</button>`)}
        </section>`}
    <//>`;
}
