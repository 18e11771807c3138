// The first screen: a place for a file, and the list of jobs.

import { call, withQuery } from "../base/api.js";
import { Desk } from "../base/desk.js";
import { fileOf, jobTitle, moment, origin, outcomeOf, tag } from "../base/format.js";
import { usePolled, useRevision, useTitle } from "../base/hooks.js";
import { Action, Field, Loaded, Panel } from "../base/parts.js";
import { Draft } from "../setup/draft.js";
import { TableDrop } from "../setup/setup.js";
import { html, useContext, useState } from "../vendor/preact.js";

const PAGE = 15;
const MOST = 1000; // the service's own limit; a search reaches the rest
const REFRESH_MS = 2000;

export function Home() {
  const { edit } = useContext(Desk);
  useTitle("Jobs");
  return html`
    <h1>Find the groups in your data</h1>
    <${TableDrop} onFile=${(file) => edit(new Draft({}, file))} />
    <${JobList} />`;
}

function JobList() {
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE);
  const [revision, reload] = useRevision();
  const page = usePolled(withQuery("/jobs", { limit, search }), () => REFRESH_MS, [revision]);
  return html`
    <${Panel} title="Jobs">
      <${Field} label="Search by file name">
        <input type="search" maxlength="255" value=${search} onInput=${({ target }) => setSearch(target.value)} />
      <//>
      <${Loaded} state=${page}>${({ jobs, next }) => html`
        <ul class="listing">${jobs.map((job) => html`<${JobLine} key=${job.id} job=${job} onDelete=${reload} />`)}</ul>
        ${!jobs.length && html`<p class="hint">${search ? "No job matches." : "There are no jobs yet."}</p>`}
        ${next && limit < MOST && html`<button onClick=${() => setLimit(Math.min(4 * limit, MOST))}>Show more</button>`}`}
      <//>
    <//>`;
}

function JobLine({ job, onDelete }) {
  async function remove(options) {
    if (!confirm(`Delete “${jobTitle(job)}”, with its model, its data and the files that it scored?`)) return;
    await call("DELETE", `/jobs/${job.id}`, undefined, options);
    onDelete();
  }
  return html`
    <li>
      <a href=${`#/jobs/${job.id}`}>${fileOf(job)}</a>
      <span class=${job.status}>${[outcomeOf(job), origin(job)].filter(Boolean).join(", ")}</span>
      <span class="hint">${moment(job.created_at)} · ${tag(job)}</span>
      <${Action} work=${remove} kind="link" text="Delete" label=${`Delete ${jobTitle(job)}`} />
    </li>`;
}
