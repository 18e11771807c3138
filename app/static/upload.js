// Choose a file, see how it was read, change that, and start.

import { upload } from "./api.js";
import { action, field, fill, h, hint, notices, panel, select, table } from "./dom.js";
import { count } from "./format.js";

const reference = await (await fetch("/openapi.json")).json();
const TYPES = reference.components.schemas.ColumnSummary.properties.type.enum.toSorted();
const ROLES = { feature: "Cluster on it", describe: "Describe only", outcome: "Outcome", unused: "Leave out" };

export function uploadView() {
  const details = h("div", { "aria-live": "polite" });
  const choose = (file) => file && new Draft(file, details).inspect();
  const input = h("input", { type: "file", "aria-label": "File to cluster", onchange: action(() => choose(input.files[0])) });
  const zone = h("label", { className: "drop" },
    h("strong", {}, "Drop a file here, or choose one"),
    h("span", { className: "hint" }, "CSV, Excel, Parquet or JSON Lines; or a zip with images, audio or video"),
    input);
  zone.ondragover = (event) => event.preventDefault();
  zone.ondrop = action((event) => choose(event.dataTransfer.files[0]));
  return [h("h1", {}, "Find the groups in your data"), zone, details];
}

/** A file, and the options chosen for it so far. */
class Draft {
  types = new Map();
  roles = new Map();
  levels = new Map();
  settings = { k: "", method: "auto", features: "pretrained", decimal: "", day_first: "", header_row: "" };

  constructor(file, view) {
    this.file = file;
    this.view = fill(view, (this.host = h("div", {}, hint(`Reading ${file.name}…`))));
  }

  options() {
    const having = (role) => [...this.roles].filter(([, own]) => own === role).map(([name]) => name);
    const { k, method, features, decimal, day_first, header_row } = this.settings;
    const columns = [...this.types].map(([name, type]) => [name, { type, levels: type === "ordinal" ? this.levels.get(name) : null }]);
    return {
      k: k ? Number(k) : null, method, features, columns: Object.fromEntries(columns),
      ignore: having("unused"), describe: having("describe"), outcome: having("outcome")[0] ?? null,
      table: { decimal: decimal || null, day_first: day_first ? day_first === "day" : null, header_row: header_row ? Number(header_row) : null },
    };
  }

  async inspect() {
    const turn = (this.turn = {});
    try {
      const found = await upload("/inspect", this.file, this.options());
      if (turn === this.turn) this.show(found);
    } catch (error) {
      if (!this.found) fill(this.host, this.moreSettings());
      throw error;
    }
  }

  show(found = this.found) {
    const focused = document.activeElement.ariaLabel;
    const start = action(async () => {
      location.hash = `#/jobs/${(await upload("/jobs", this.file, this.options())).id}`;
    });
    this.found = found;
    fill(this.host, panel(this.file.name,
      hint(`${count(found.rows)} rows and ${count(found.columns.length)} columns. Change anything that was read wrongly.`),
      notices(found.warnings),
      table(["Column", "Type", "Use", "Missing", "Why"], found.columns.map((column) => this.row(column))),
      this.moreSettings(),
      h("button", { className: "primary", onclick: start }, "Find clusters")));
    [...this.host.querySelectorAll("select, input")].find((each) => focused && each.ariaLabel === focused)?.focus();
  }

  row(column) {
    const { name } = column;
    const type = this.types.get(name) ?? column.type;
    const setType = action(({ target }) => {
      this.types.set(name, target.value);
      if (target.value === "ordinal" && column.levels.length > 1) this.levels.set(name, column.levels);
      return this.inspect();
    });
    const setRole = ({ target: { value } }) => {
      for (const [other, role] of this.roles) if (role === "outcome" && value === role) this.roles.delete(other);
      if (value === "feature" && !column.used) this.types.set(name, type === "identifier" ? "categorical" : type);
      this.roles.set(name, value);
      this.show();
    };
    const order = type === "ordinal" && this.levels.has(name) && h("input", {
      value: this.levels.get(name).join(" < "),
      "aria-label": `Order of ${name}, lowest first`,
      onchange: ({ target }) => this.levels.set(name, target.value.split(" < ")),
    });
    const role = this.roles.get(name) ?? (column.used || ["describe", "outcome"].includes(column.role) ? "feature" : "unused");
    return [
      h("strong", {}, name),
      [select(Object.fromEntries(TYPES.map((each) => [each, each])), type, { onchange: setType, "aria-label": `Type of ${name}` }), order],
      select(ROLES, role, { onchange: setRole, "aria-label": `Use of ${name}` }),
      count(column.missing),
      h("span", { className: "hint" }, column.reason, column.levels.length > 0 && `: ${column.levels.slice(0, 4).join(", ")}`, column.levels.length > 4 && "…"),
    ];
  }

  moreSettings() {
    const control = (label, name, choices, rereads) => {
      const onchange = action(({ target }) => {
        this.settings[name] = target.value;
        return rereads && this.inspect();
      });
      const properties = { onchange, "aria-label": label };
      const value = this.settings[name];
      return field(label, choices ? select(choices, value, properties) : h("input", { ...properties, value, type: "number", min: 0, placeholder: "automatic" }));
    };
    return h("details", { open: this.open, ontoggle: ({ target }) => (this.open = target.open) },
      h("summary", {}, "More settings"),
      h("div", { className: "fields" },
        control("Number of clusters", "k"),
        control("Method", "method", { auto: "automatic", "dpc-sdae": "DPC-SDAE", hocfs: "HOCFS" }),
        control("Text and images", "features", { pretrained: "pretrained encoders", raw: "raw, with no download" }),
        control("Decimal mark", "decimal", { "": "automatic", ".": "point: 1,234.5", ",": "comma: 1.234,5" }, true),
        control("Dates", "day_first", { "": "automatic", day: "day first", month: "month first" }, true),
        control("Header's line (0 for none)", "header_row", null, true)));
  }
}
