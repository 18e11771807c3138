// A file and the choices for it. After each change the service reads the file again, so what is shown is what a fit would do.

import { get, upload } from "../base/api.js";
import { Choices, lacking } from "./choices.js";

const namesIn = (table) => [...table.columns, ...(table.lines?.columns ?? [])].map(({ name }) => name);

export class Draft {
  choices = new Choices();
  /** The last inspection that went well, and what is wrong with the present choices. */
  found = null;
  error = null;
  /** The columns of a refit's earlier job that this file lacks. */
  lacking = [];
  /** While the file is on its way or being read: the share that has been sent. */
  sent = null;
  /** Rises when the choices change other than through their controls. */
  edition = 0;
  onChange = () => {};
  #options = null;
  #answers = new Map();
  #reading = null;
  #stale = false;
  #attempt = null;

  /** From the options of an earlier try, if any. */
  constructor(options = {}, file = null) {
    this.choices.adopt(options);
    this.choose(file);
  }

  /** With what a refit of this job inherits. */
  static continuing(job) {
    const draft = new Draft();
    draft.continueFrom(job);
    return draft;
  }

  continueFrom({ id, asked: { k, table, view, device, ...inherited } }) {
    this.choices.adopt({ ...inherited, k: Array.isArray(k) ? k : null });
    this.edition += 1;
    this.change((choices) => choices.set("start_from", id));
  }

  /** The choices stay, as for a file that has been mended. */
  choose(file) {
    Object.assign(this, { file, found: null });
    this.#answers = new Map();
    this.change();
  }

  change(edit) {
    edit?.(this.choices);
    [this.#stale, this.#attempt] = [true, null];
    if (this.file) this.#reading ??= this.#catchUp();
    this.onChange();
  }

  /** Whether `found` is what the present choices come to. */
  get settled() {
    return !this.#reading && !this.error;
  }

  /** Submits the job, unless it is refused or a change comes first. If an answer is lost, trying again gives the same job. */
  async start({ signal }) {
    if (this.error) this.change();
    const attempt = (this.#attempt ??= crypto.getRandomValues(new Uint32Array(4)).join("-"));
    await this.#reading;
    if (attempt !== this.#attempt || this.error || this.found.obstacles.length) return null;
    try {
      const job = await this.#send("/jobs", this.#options, { signal, headers: { "Idempotency-Key": attempt } });
      this.#attempt = null;
      return job;
    } finally {
      this.#show({ sent: null });
    }
  }

  #show(changes) {
    Object.assign(this, changes);
    this.onChange();
  }

  #send(path, options, settings) {
    this.#show({ sent: 0 });
    return upload(path, this.file, { options }, { ...settings, onProgress: (sent) => this.#show({ sent }) });
  }

  /** One reading at a time, until one has seen the last change. */
  async #catchUp() {
    let outcome;
    do {
      this.#stale = false;
      outcome = {};
      await this.#read(outcome).catch((error) => (outcome.error = error));
    } while (this.#stale);
    this.#reading = null;
    this.#show({ error: null, sent: null, found: null, ...outcome });
  }

  /** Which columns there are depends on the layout and on any roll-up, so those are settled first. */
  async #read(outcome) {
    const { choices } = this;
    const known = this.#answers;
    const answers = (this.#answers = new Map());
    const inspect = async (options) => {
      const question = JSON.stringify(options);
      answers.set(question, answers.get(question) ?? known.get(question) ?? (await this.#send("/inspect", options)));
      this.#options = options;
      return (outcome.found = answers.get(question));
    };
    const { start_from, key } = choices.settings;
    const earlier = start_from ? (await get(`/jobs/${start_from}`)).table : null;
    let names = new Set(namesIn(await inspect(choices.plain(earlier))));
    outcome.lacking = lacking(earlier, names);
    if (names.has(key)) names = new Set(namesIn(await inspect({ ...choices.options(names, earlier), use: [] })));
    await inspect(choices.options(names, earlier));
    if (this.#admit(outcome.found.columns)) await inspect(choices.options(names, earlier));
  }

  /** A column that stays out by default, such as a date, enters the fit once its type is set. */
  #admit(columns) {
    const { choices } = this;
    const wanted = columns.filter(({ name, used }) => !used && choices.roles.get(name) === "feature" && !choices.columns.get(name)?.type);
    for (const { name, type } of wanted) choices.setColumn(name, { type: type === "identifier" ? "categorical" : type });
    return wanted.length > 0;
  }
}
