// A job or a batch while it runs, and when it ends without a result.

import { call } from "../base/api.js";
import { usePolled } from "../base/hooks.js";
import { Failure } from "../base/messages.js";
import { Action } from "../base/parts.js";
import { html } from "../vendor/preact.js";

export const isActive = ({ status }) => status === "queued" || status === "running";

/** Follows it until it ends. The service holds each answer for a moment, unless it is stopping. */
export const useWork = (path) => usePolled(`${path}?wait=0.4`, (work) => isActive(work) && 50);

export function Unfinished({ path, work }) {
  if (work.error) return html`<${Failure} of=${work.error} />`;
  if (!isActive(work)) return html`<p class="notice">It was cancelled.</p>`;
  return html`
    <p role="status">${work.status === "queued" ? "Waiting for a worker…" : `Working: ${work.progress.stage}…`}</p>
    <progress aria-label="Progress" value=${work.progress.fraction} />
    <${Action} text="Cancel" work=${(options) => call("POST", `${path}/cancel`, undefined, options)} />`;
}
