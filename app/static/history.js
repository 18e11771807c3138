// The list of earlier jobs.

import { call, get } from "./api.js";
import { action, fill, h, panel, table } from "./dom.js";

export async function showHistory(view, shown = [], before = null) {
  const page = await get(`/jobs?limit=15${before ? `&before=${before}` : ""}`);
  const jobs = [...shown, ...page.jobs];
  const remove = (job) => action(async () => {
    if (!confirm(`Delete the job for “${job.filename}”, with its model and its data?`)) return;
    await call("DELETE", `/jobs/${job.id}`);
    await showHistory(view);
  });
  const rows = jobs.map((job) => [
    h("a", { href: `#/jobs/${job.id}` }, job.filename || "Untitled", job.recut_of && " (re-cut)", job.simplified_from && " (simplified)"),
    job.status === "succeeded" ? `${[job.options.k].flat().join(" to ")} cluster${job.options.k === 1 ? "" : "s"}` : job.status,
    new Date(job.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
    h("button", { onclick: remove(job), "aria-label": `Delete the job for ${job.filename}` }, "Delete"),
  ]);
  const more = page.next && h("button", { onclick: action(() => showHistory(view, jobs, page.next)) }, "Show more");
  fill(view, jobs.length > 0 && panel("Earlier jobs", table(["File", "Result", "Started", "Action"], rows), more));
}
