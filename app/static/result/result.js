// A finished job. Its tabs share one copy of the clusters, so a new name shows in all of them.

import { withQuery } from "../base/api.js";
import { counted, fileOf, moment, origin, tag } from "../base/format.js";
import { useGet, useRevision } from "../base/hooks.js";
import { Warnings } from "../base/messages.js";
import { Loaded } from "../base/parts.js";
import { ScoreFile } from "../scoring/file.js";
import { ScoreRecord } from "../scoring/record.js";
import { html, useRef, useState } from "../vendor/preact.js";
import { Adjust } from "./adjust.js";
import { Overview } from "./overview.js";
import { Takeaway } from "./takeaway.js";

const Score = (given) => html`<${ScoreRecord} ...${given} /><${ScoreFile} ...${given} />`;
const TABS = new Map([
  ["overview", ["Overview", Overview]],
  ["adjust", ["Adjust", Adjust]],
  ["score", ["Score", Score]],
  ["export", ["Take away", Takeaway]],
]);

export function Result({ job, tab, onChange }) {
  const [outcomeValue, setOutcomeValue] = useState("");
  const [revision, onRename] = useRevision();
  const state = useGet(withQuery(`/jobs/${job.id}/clusters`, { outcome_value: outcomeValue }), { keep: true }, [revision]);
  const current = TABS.has(tab) ? tab : "overview";
  const visited = useRef(new Set()).current.add(current); // they stay, with what was typed into them
  const shared = { job, outcomeValue, setOutcomeValue, onRename, onChange };
  return html`
    <${Loaded} state=${state}>${(result) => html`
      <h1>${counted(result.k, "cluster")} in ${fileOf(job)}</h1>
      <p>${result.summary} <span class="hint">${[origin(job), moment(job.created_at), tag(job)].filter(Boolean).join(" · ")}</span></p>
      <nav class="tabs" aria-label="This job">
        ${[...TABS].map(([name, [title]]) => html`<a href=${`#/jobs/${job.id}/${name}`} aria-current=${name === current ? "page" : null}>${title}</a>`)}
      </nav>
      ${current === "overview" && html`<${Warnings} of=${job.warnings} />`}
      ${[...visited].map((name) => html`
        <div key=${name} hidden=${name !== current}><${TABS.get(name)[1]} result=${result} ...${shared} /></div>`)}`}
    <//>`;
}
