// Before a fit: see how the file is read, change that, steer, and start.

import { Desk, go } from "../base/desk.js";
import { counted } from "../base/format.js";
import { useAction, useRevision, useTitle } from "../base/hooks.js";
import { Failure, Warnings } from "../base/messages.js";
import { FileDrop, Fold, Panel, Uploading } from "../base/parts.js";
import { html, useContext, useLayoutEffect } from "../vendor/preact.js";
import { Columns } from "./columns.js";
import { FirstRows, ReadingControls } from "./reading.js";
import { Steering } from "./steering.js";

const FORMATS = "CSV, Excel, Parquet or JSON Lines; or a zip with images, audio or video";

export const TableDrop = (given) => html`<${FileDrop} label="File to cluster" title="Drop a file here, or choose one" hint=${FORMATS} ...${given} />`;

export function Setup({ draft }) {
  const [, redraw] = useRevision();
  const { file, found, choices, edition } = draft;
  const choose = (chosen) => draft.choose(chosen);
  useTitle("New job");
  useLayoutEffect(() => {
    draft.onChange = redraw;
    redraw();
    return () => (draft.onChange = () => {});
  }, []);
  return html`
    <h1>${file?.name ?? (choices.settings.start_from ? "Refit on a newer file" : "New job")}</h1>
    ${found && html`<p>${sizeOf(found)} Change anything that was read wrongly, or just start.</p>`}
    ${file ? html`<${Reading} draft=${draft} onFile=${choose} />` : html`<${TableDrop} onFile=${choose} hint="The settings below are kept for it." />`}
    ${found?.lines && html`<${Columns} key=${`lines ${edition}`} draft=${draft} ofLines />`}
    ${found && html`<${Columns} key=${`rows ${edition}`} draft=${draft} />`}
    <${Steering} draft=${draft} />
    ${file && html`<${Start} draft=${draft} />`}`;
}

function sizeOf({ rows, columns, lines }) {
  const table = `${counted(rows, "row")} and ${counted(columns.length, "column")}.`;
  return lines ? `${counted(lines.count, "line")}, rolled up into ${table}` : table;
}

function Reading({ draft, onFile }) {
  const { found, choices } = draft;
  const lacking = draft.lacking.length ? [{ message: `This file lacks ${draft.lacking.map(JSON.stringify).join(", ")}. The refit goes without.` }] : [];
  return html`
    ${found && html`<${Warnings} of=${[...lacking, ...found.warnings.slice(found.obstacles.length)]} />`}
    <${Panel} title="The first rows, as they were read">
      ${found && html`<${FirstRows} preview=${found.lines ? found.lines_preview : found.preview} />`}
      <${ReadingControls} table=${choices.table} found=${found} onChange=${(name, value) => draft.change(() => (choices.table[name] = value))} />
      <${Fold} title="Use another file"><${TableDrop} onFile=${onFile} hint="Your settings are kept." /><//>
    <//>`;
}

/** Stays in sight, with whatever stands in the way. */
function Start({ draft }) {
  const { files } = useContext(Desk);
  const { run, busy, error } = useAction(async (options) => {
    const job = await draft.start(options);
    if (!job) return;
    files.set(job.id, draft.file);
    go(`/jobs/${job.id}`);
  });
  const obstacle = draft.error ?? draft.found?.obstacles[0];
  return html`
    <div class="start">
      <${Failure} of=${obstacle ?? error} />
      <form class="row" onSubmit=${run}>
        <button class="primary" aria-disabled=${Boolean(busy)}>Find clusters</button>
        ${draft.sent !== null && html`<${Uploading} sent=${draft.sent} then="Reading the file…" />`}
      </form>
    </div>`;
}
