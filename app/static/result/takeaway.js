// A job's downloads, and a name for its model.

import { download, reference, withQuery } from "../base/api.js";
import { Action, Choice, Download, Panel, Text, Tick } from "../base/parts.js";
import { NameModel } from "../scoring/models.js";
import { html, useState } from "../vendor/preact.js";
import { useRepublish } from "./adjust.js";

const DATABASES = { sqlite: "SQLite", postgres: "PostgreSQL", duckdb: "DuckDB", bigquery: "BigQuery", snowflake: "Snowflake" };
const DIALECTS = reference.paths["/jobs/{job_id}/sql"].get.parameters.find(({ name }) => name === "dialect").schema.enum;

export const Takeaway = ({ job }) => html`
  <div class="pair">
    <${Panel} title="Labels" hint="Each row's cluster, with its present name.">
      <${Labels} path=${`/jobs/${job.id}`} />
    <//>
    <${Panel} title="Report" hint="One page to send or print, or its tables for a spreadsheet.">
      <div class="row">
        <${Download} path=${`/jobs/${job.id}/report`} text="Download report" />
        <${Download} path=${`/jobs/${job.id}/report?format=xlsx`} text="Download workbook" />
      </div>
    <//>
    <${Sql} job=${job} />
    <${Panel} title="Model" hint="Programs score by a model's name, so you can move it to a newer job, or back, with no change to them.">
      <${NameModel} job=${job} />
      <div class="row"><${Download} path=${`/jobs/${job.id}/model`} text="Download model" /></div>
    <//>
  </div>`;

/** Of a job or a batch. */
export function Labels({ path }) {
  const [whole, setWhole] = useState(false);
  const as = (format) => withQuery(`${path}/labels`, { format, include: whole && "all" });
  return html`
    <${Tick} label="With all the file's columns" checked=${whole} onChange=${setWhole} />
    <div class="row">
      <${Download} path=${as("csv")} text="Download labels" kind="primary" />
      <${Download} path=${as("parquet")} text="As Parquet" />
    </div>`;
}

function Sql({ job }) {
  const [dialect, setDialect] = useState("postgres");
  const republish = useRepublish(job);
  const exact = Boolean(job.simplified_from);
  return html`
    <${Panel} title="SQL" hint=${`One query that labels a table in your own database, ${exact ? "just" : "very nearly"} as this job does.`}>
      <${Action} text="Download SQL" work=${(_, { table }) => download(withQuery(`/jobs/${job.id}/sql`, { dialect, table: table.trim() }))}>
        <div class="fields">
          <${Choice} label="Database" value=${dialect} onChange=${setDialect} choices=${DIALECTS.map((each) => [each, DATABASES[each] ?? each])} />
          <${Text} label="Table" name="table" required pattern=".*\\S.*" placeholder="such as sales.customers" />
        </div>
      <//>
      ${!exact && html`
        <p class="hint">Simplifying makes a job with nearly these clusters, whose query gives exactly its labels.</p>
        <${Action} text="Simplify" work=${(options) => republish("simplify", undefined, options)} />`}
    <//>`;
}
