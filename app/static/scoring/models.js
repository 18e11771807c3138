// Names for models: give one, see what it has stood for, and roll it back.

import { call, get } from "../base/api.js";
import { jobTitle, moment, tag } from "../base/format.js";
import { useGet, useRevision, useTitle } from "../base/hooks.js";
import { Action, Loaded, Panel, Text } from "../base/parts.js";
import { html, useState } from "../vendor/preact.js";
import { BatchList } from "./file.js";

const VERSIONS = 5; // until more are asked for
const NAME = { pattern: String.raw`\s*[\p{L}\p{N}_][\p{L}\p{N}_ .\-]*`, title: "Letters, digits, spaces, dots and dashes", maxlength: 100 };

const pathOf = (name) => `/models/${encodeURIComponent(name)}`;

export function NameModel({ job }) {
  const [revision, reload] = useRevision();
  const { models = [] } = useGet("/models", { keep: true }, [revision]).value ?? {};
  const own = models.filter(({ job_id }) => job_id === job.id);
  async function point(options, fields) {
    const name = fields.model.trim();
    const taken = (await get("/models", options)).models.some((each) => each.name === name && each.job_id !== job.id);
    if (taken && !confirm(`“${name}” stands for another job. From now on, score by this one?`)) return;
    await call("PUT", pathOf(name), { job_id: job.id }, options);
    reload();
  }
  return html`
    <${Action} text="Name this model" work=${point}>
      <${Text} label="Model name" name="model" required list="model-names" ...${NAME} />
      <datalist id="model-names">${models.map(({ name }) => html`<option value=${name} />`)}</datalist>
    <//>
    <div role="status">${own.map(({ name }) => html`<p class="notice good">“${name}” stands for this job. <a href="#/models">See its history</a></p>`)}</div>`;
}

export function Models() {
  const [revision, reload] = useRevision();
  useTitle("Models");
  return html`
    <h1>Models</h1>
    <p>A model is a name that stands for a job. Give one under a job's “Take away”.</p>
    <${Loaded} state=${useGet("/models", { keep: true }, [revision])}>
      ${({ models }) => models.map((model) => html`<${Model} key=${model.name} ...${model} onChange=${reload} />`)}
    <//>`;
}

function Model({ name, job_id, history, onChange }) {
  const [shown, setShown] = useState(VERSIONS);
  const confirmed = (question, method, body) => async (options) => {
    if (!confirm(question)) return;
    await call(method, pathOf(name), body, options);
    onChange();
  };
  const rollBack = (to) => confirmed(`From now on, score “${name}” by job ${tag({ id: to })}?`, "PUT", { job_id: to });
  return html`
    <${Panel} title=${name}>
      <ul class="listing">
        ${history.slice(0, shown).map((version, at) => html`<${Version} key=${version.since} ...${version} current=${job_id} first=${at === 0} rollBack=${rollBack} />`)}
      </ul>
      <div class="row">
        ${history.length > shown && html`<button class="link" onClick=${() => setShown(history.length)}>Show all ${history.length}</button>`}
        <a href=${`#/jobs/${job_id}/score`}>Score with it</a>
        <${Action} text="Remove the name" kind="link" work=${confirmed(`Remove the name “${name}”? Programs that score by it will fail.`, "DELETE")} />
      </div>
      <${BatchList} model=${name} />
    <//>`;
}

function Version({ job_id: id, since, current, first, rollBack }) {
  const { value: job, error } = useGet(`/jobs/${id}`);
  return html`
    <li>
      ${job ? html`<a href=${`#/jobs/${id}`}>${jobTitle(job)}</a>` : html`<span>Job ${tag({ id })}${error && ", deleted"}</span>`}
      ${first ? html`<strong>In use</strong>` : job && id !== current ? html`<a href=${`#/jobs/${current}/compare/${id}`}>Compare</a>` : html`<span />`}
      <span class="hint">from ${moment(since)}</span>
      ${job && id !== current && html`<${Action} text="Roll back" kind="link" label=${`Roll back to ${tag(job)}`} work=${rollBack(id)} />`}
    </li>`;
}
