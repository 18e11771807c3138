// What the user has chosen for a fit, as it was typed; and the options that this comes to.

import { clusterCount, clusterCountText, columnWeight, lineNumber, smallestShare, smallestShareText } from "../base/typed.js";

/** Each role of a column, by the option that gives it. */
export const ROLES = { use: "feature", describe: "describe", outcome: "outcome", row_weight: "weight", ignore: "unused" };
const SINGLE = ["outcome", "weight"];

/** How a file is written, from the text of its controls. */
export function tableOptions({ header_row = "", day_first = "", ...rest }) {
  const all = { ...rest, header_row: lineNumber(header_row), day_first: day_first && day_first === "true" };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== "" && value !== null));
}

const isBlank = (value) => !value || (typeof value === "object" && !Object.keys(value).length);

export class Choices {
  settings = { k: "", min_share: "", key: "", date: "", start_from: "", guide: false, method: "", features: "" };
  table = {};
  roles = new Map();
  /** By name: `type`, `levels`, `missing`, and `weight` as it was typed. */
  columns = new Map();
  /** Whether only the columns that have the role are fitted. */
  only = false;
  /** Options that have no control, such as a seed. */
  rest = {};

  /** Takes over the options of a job, wherever nothing has been chosen yet. */
  adopt({ k, min_share, group_by, start_from, guide, method, features, table = {}, columns = {}, ...others }) {
    const settings = { k: clusterCountText(k), min_share: smallestShareText(min_share), ...group_by, start_from, guide, method, features };
    for (const name of Object.keys(this.settings)) this.settings[name] ||= settings[name] ?? this.settings[name];
    for (const [name, value] of Object.entries(table)) this.table[name] ??= String(value);
    for (const [name, { weight, ...own }] of Object.entries(columns)) {
      this.columns.set(name, { ...own, weight: String(weight ?? ""), ...this.columns.get(name) });
    }
    this.only ||= others.use?.length > 0;
    for (const [option, role] of Object.entries(ROLES)) {
      const taken = SINGLE.includes(role) && this.having(role).length > 0;
      for (const name of [others[option] ?? []].flat()) if (!taken && !this.roles.has(name)) this.roles.set(name, role);
      delete others[option];
    }
    this.rest = { ...others, ...this.rest };
  }

  set(name, value) {
    this.settings[name] = value;
    if (name === "method") this.rest.params = {}; // they were another method's
  }

  having(role) {
    return [...this.roles.keys()].filter((name) => this.roles.get(name) === role);
  }

  setRole(name, role) {
    for (const other of SINGLE.includes(role) ? this.having(role) : []) this.roles.delete(other);
    if (role === "feature" && Number(this.columns.get(name)?.weight || 1) === 0) this.setColumn(name, { weight: "" });
    this.roles.set(name, role);
  }

  setColumn(name, changes) {
    this.columns.set(name, { ...this.columns.get(name), ...changes });
  }

  /** Options that name no column of the file, to learn which it has. `earlier` is the table that a refit continues. */
  plain(earlier) {
    const unbound = earlier && { use: [], outcome: null, row_weight: null, guide: false, group_by: null, k: null, min_share: 0 };
    const refit = earlier && { ...unbound, start_from: this.settings.start_from, optional: earlier.columns.map(({ name }) => name) };
    return this.#said({ table: tableOptions(this.table), ...refit });
  }

  /** For a table with these `names`. What was chosen for any other column waits, in case it comes back. */
  options(names, earlier) {
    const { k, min_share, key, date, start_from, guide, method, features } = this.settings;
    const known = (name) => names.has(name);
    const apart = (name) => known(name) && !(known(key) && [key, date].includes(name));
    const having = (role) => this.having(role).filter(apart);
    const continued = (earlier?.columns ?? []).filter(({ name, used }) => used && apart(name) && !this.roles.has(name));
    const columns = [...this.columns].filter(([name]) => known(name)).map(([name, own]) => [name, { ...own, weight: columnWeight(own.weight ?? "") ?? 1 }]);
    return this.#said({
      ...this.rest,
      ...(method && { method }),
      ...(features && { features }),
      k: clusterCount(k),
      min_share: smallestShare(min_share) ?? 0,
      start_from: start_from || null,
      group_by: known(key) ? { key, date: known(date) && date !== key ? date : null } : null,
      guide: guide && having("outcome").length > 0,
      use: this.only || earlier ? [...having("feature"), ...(this.only ? [] : continued.map(({ name }) => name))] : [],
      describe: having("describe"),
      ignore: [...having("unused"), ...lacking(earlier, names)],
      outcome: having("outcome")[0] ?? null,
      row_weight: having("weight")[0] ?? null,
      columns: Object.fromEntries(columns),
      table: tableOptions(this.table),
    });
  }

  /** A refit must spell out what it is not to inherit. */
  #said(options) {
    return options.start_from ? options : Object.fromEntries(Object.entries(options).filter(([, value]) => !isBlank(value)));
  }
}

/** The columns that the `earlier` table's fit used, and that are not among these `names`. */
export function lacking(earlier, names) {
  const columns = (earlier?.lines ?? earlier)?.columns ?? [];
  return columns.filter(({ name, used }) => used && !names.has(name)).map(({ name }) => name);
}
