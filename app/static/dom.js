// Building blocks. Children are nodes or strings, and a string is always text.

export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("aria-") || name === "role" || name === "list") element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...shown);
  return element;
}

export function select(choices, value, properties = {}) {
  const options = Object.entries(choices).map(([key, text]) => h("option", { value: key }, text));
  return Object.assign(h("select", properties, options), { value });
}

export const field = (label, control) => h("label", {}, h("span", {}, label), control);

export const panel = (title, ...children) => h("section", { className: "panel" }, h("h2", {}, title), children);

export const hint = (...text) => h("p", { className: "hint" }, text);

export function table(header, rows) {
  const head = h("tr", {}, header.map((text) => h("th", { scope: "col" }, text)));
  const body = rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell))));
  return h("div", { className: "scroll" }, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

export function notices(list, kind = "warning") {
  return list.map(({ message }) => h("p", { className: `notice ${kind}` }, message));
}

export function showError(error) {
  fill(document.querySelector("#alert"), error && notices([error], "error"));
}

/** An event handler whose failure is shown in words, and whose button rests meanwhile. */
export function action(work) {
  return async (event) => {
    event?.preventDefault();
    const button = event?.submitter ?? event?.target.closest?.("button");
    if (button?.ariaDisabled === "true") return;
    if (button) button.ariaDisabled = "true";
    showError(null);
    try {
      await work(event);
    } catch (error) {
      showError(error);
    } finally {
      if (button) button.ariaDisabled = "false";
    }
  };
}
