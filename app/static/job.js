// One job: its progress, and then its result or its error.

import { call, get } from "./api.js";
import { action, fill, h, hint, notices } from "./dom.js";
import { showResult } from "./result.js";

export async function showJob(view, id) {
  let job = await get(`/jobs/${id}`);
  const title = h("h1", {}, job.filename || "Untitled");
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const stage = h("p", { role: "status" });
  const cancel = h("button", { onclick: action(() => call("POST", `/jobs/${id}/cancel`)) }, "Cancel");
  fill(view, title, h("section", { className: "panel" }, stage, bar, cancel));
  while (["queued", "running"].includes(job.status)) {
    if (!view.isConnected) return;
    bar.value = job.progress.fraction;
    stage.textContent = job.status === "queued" ? "Waiting for a worker…" : `Working: ${job.progress.stage}…`;
    job = await get(`/jobs/${id}?wait=0.4`);
  }
  if (job.status === "succeeded") return showResult(view, job);
  const ending = job.error ? notices([job.error], "error") : hint("This job was cancelled.");
  fill(view, title, ending, h("a", { href: "#/" }, "Start another"));
}
