// Two jobs side by side, and where the rows of one's clusters go in the other.

import { get } from "../base/api.js";
import { counted, jobTitle, moment, percent } from "../base/format.js";
import { useLoad, useTitle } from "../base/hooks.js";
import { Bar, Loaded, Name, Panel, Table } from "../base/parts.js";
import { html } from "../vendor/preact.js";

const LEAST_MOVE = 0.01; // smaller ones are strays
const DRIVERS = 5;

export function Comparison({ id, old }) {
  const state = useLoad((options) => {
    const paths = [old, `${old}/clusters`, id, `${id}/clusters`, `${id}/comparison?old=${old}`];
    return Promise.all(paths.map((path) => get(`/jobs/${path}`, options)));
  }, []);
  useTitle("Comparison");
  return html`
    <h1>Two jobs compared</h1>
    <${Loaded} state=${state}>${([oldJob, before, job, after, changes]) => html`
      <div class="pair">
        <${Side} title="From" job=${oldJob} result=${before} />
        <${Side} title="To" job=${job} result=${after} />
      </div>
      <${Moves} before=${before.clusters} after=${after.clusters} changes=${changes} refit=${job.options.start_from === old} />`}
    <//>`;
}

const Side = ({ title, job, result }) => html`
  <${Panel} title=${title} hint=${moment(job.created_at)}>
    <a href=${`#/jobs/${job.id}`}>${jobTitle(job)}</a>
    <p>${result.summary}</p>
    ${result.k > 1 && html`<p>Driven by ${result.influence.slice(0, DRIVERS).map(({ column }) => column).join(", ")}.</p>`}
  <//>`;

function Moves({ before, after, changes: { rows, kept, moves, appeared, gone }, refit }) {
  const [byId, from] = [d3.index(after, ({ id }) => id), d3.group(moves.filter(({ share }) => share >= LEAST_MOVE), ({ old }) => old)];
  const among = (list, id) => list.some((each) => each.id === id);
  return html`
    <${Panel} title="Where the rows go" hint=${`Counted on ${counted(rows, "row")}.${refit ? ` ${percent(kept)} keep their cluster.` : ""}`}>
      <div class="moves">
        <${Table} label="Where the rows go" header=${["From", "To"]}>
          ${before.map((cluster) => html`
            <tr>
              <th scope="row"><${Name} of=${cluster} /><small>${cluster.summary}${among(gone, cluster.id) && " No cluster continues it."}</small></th>
              <td>${from.get(cluster.id)?.map(({ new: id, share }) => html`
                <div class="move">
                  <span><${Name} of=${byId.get(id)} />${among(appeared, id) && html` <em>new</em>`}</span>
                  <${Bar} share=${share} color=${byId.get(id).color} text=${percent(share)} />
                </div>`) ?? "It has none of these rows."}
              </td>
            </tr>`)}
        <//>
      </div>
    <//>`;
}
