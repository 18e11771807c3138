// Score a whole file, and see those that were scored before.

import { upload, withQuery } from "../base/api.js";
import { counted, fileOf, moment, standing } from "../base/format.js";
import { usePolled } from "../base/hooks.js";
import { LABELS } from "../base/messages.js";
import { Action, FileDrop, Fold, Panel, Tick, Uploading } from "../base/parts.js";
import { tableOptions } from "../setup/choices.js";
import { ReadingControls } from "../setup/reading.js";
import { html, useState } from "../vendor/preact.js";
import { Batch } from "./batch.js";

const REFRESH_MS = 3000;

export function ScoreFile({ job, result }) {
  const [file, setFile] = useState(null);
  const [table, setTable] = useState({});
  const [optional, setOptional] = useState([]);
  const [sent, setSent] = useState(null);
  const [batch, setBatch] = useState(null);
  const needed = (job.table.lines ?? job.table).columns.filter(({ used }) => used).map(({ name }) => name);
  const excuse = (name, may) => setOptional(needed.filter((each) => (each === name ? may : optional.includes(each))));
  async function start(settings) {
    const fields = { job_id: job.id, options: { table: tableOptions(table), optional } };
    setBatch(null);
    setSent(0);
    setBatch((await upload("/batches", file, fields, { ...settings, onProgress: setSent }).finally(() => setSent(null))).id);
  }
  return html`
    <${Panel} title="Score a file" hint="Gives each row a cluster, and says whether the rows still look like those that were clustered.">
      <${FileDrop} label="File to score" title=${file?.name ?? "Drop a file here, or choose one"} hint="With the same columns as before"
        onFile=${(chosen) => (setFile(chosen), setBatch(null))} />
      ${file && html`
        <${Fold} title="If it is written otherwise, or lacks columns">
          <${ReadingControls} table=${table} onChange=${(name, value) => setTable({ ...table, [name]: value })} />
          <fieldset class="ticks" data-option="optional" tabindex="-1">
            <legend>${LABELS.optional}</legend>
            ${needed.map((name) => html`<${Tick} label=${name} checked=${optional.includes(name)} onChange=${(may) => excuse(name, may)} />`)}
          </fieldset>
        <//>
        <div class="row">
          <${Action} text="Score the file" kind="primary" work=${start} />
          ${sent !== null && html`<${Uploading} sent=${sent} then="Storing the file…" />`}
        </div>`}
      ${batch && html`<div class="answer"><${Batch} key=${batch} id=${batch} ...${result} /></div>`}
      <${BatchList} job_id=${job.id} />
    <//>`;
}

/** The latest, of a job or of a model's name. */
export function BatchList({ job_id, model }) {
  const { batches = [] } = usePolled(withQuery("/batches", { job_id, model }), () => REFRESH_MS).value ?? {};
  const said = (batch) => standing(batch) ?? `${counted(batch.rows, "row")}, ${batch.drift?.drifted ? "drifted" : "no drift"}`;
  return batches.length > 0 && html`
    <h3 class="section">Files that were scored</h3>
    <ul class="listing">
      ${batches.map((batch) => html`
        <li key=${batch.id}>
          <a href=${`#/batches/${batch.id}`}>${fileOf(batch)}</a>
          <span class=${batch.status}>${said(batch)}</span><span class="hint">${moment(batch.created_at)}</span>
        </li>`)}
    </ul>`;
}
