// A choice among the jobs that have succeeded.

import { withQuery } from "../base/api.js";
import { jobTitle, tag } from "../base/format.js";
import { useGet } from "../base/hooks.js";
import { Choice, Field } from "../base/parts.js";
import { html, useState } from "../vendor/preact.js";

const LISTED = 100; // older ones are found by a search

export function JobPicker({ except, none, value, ...rest }) {
  const [search, setSearch] = useState("");
  const { jobs = [], next } = useGet(withQuery("/jobs", { limit: LISTED, search }), { keep: true }).value ?? {};
  const { models = [] } = useGet("/models").value ?? {};
  const choices = new Map([
    ["", none],
    ...(value ? [[value, `Job ${tag({ id: value })}`]] : []),
    ...jobs.filter(({ status }) => status === "succeeded").map((job) => [job.id, jobTitle(job)]),
    ...models.map(({ job_id, name }) => [job_id, `Model “${name}” · ${tag({ id: job_id })}`]),
  ]);
  choices.delete(except);
  return html`
    <${Choice} choices=${[...choices]} value=${value} ...${rest} />
    ${(next || search) && html`
      <${Field} label="Look for an older job"><input type="search" maxlength="255" value=${search} onInput=${({ target }) => setSearch(target.value)} /><//>`}`;
}
