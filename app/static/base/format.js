// The few figures and titles that the page words itself. Those of a result come from the service.

export const count = (number) => number.toLocaleString("en");

export const counted = (number, thing) => `${count(number)} ${thing}${number === 1 ? "" : "s"}`;

/** With a decimal under 10%, and never as all or nothing unless it is. */
export function percent(share) {
  let places = Number(share < 0.1);
  const rounded = () => Number((100 * share).toLocaleString("en", { maximumFractionDigits: places, roundingMode: "halfEven" }));
  while (places < 4 && [0, 100].includes(rounded()) && share % 1) places += 1;
  return `${rounded()}%`;
}

export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const clusterTitle = ({ id, name }) => `${id} · ${name}`;

/** The end of its id, which its downloads bear too. */
export const tag = ({ id }) => id.slice(-6);

export const fileOf = ({ filename }) => filename || "Untitled";

/** How a job came about, unless it is a plain fit. */
export const origin = (job) => (job.recut_of && "re-cut") || (job.simplified_from && "simplified") || (job.options.start_from && "refit") || "";

const STATES = { queued: "Waiting", running: "Working", failed: "Failed", cancelled: "Cancelled" };

/** Where a job or a batch stands, until it has succeeded. */
export const standing = ({ status }) => STATES[status];

export function outcomeOf(job) {
  const { k } = job.options;
  return standing(job) ?? (Array.isArray(k) ? `${k.join(" to ")} clusters` : counted(k, "cluster"));
}

export const jobTitle = (job) => [fileOf(job), outcomeOf(job), origin(job), tag(job)].filter(Boolean).join(" · ");
