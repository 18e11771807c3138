// What is typed into a setting is read exactly, or refused. A browser's number field would drop a stray letter in silence.

import { Problem } from "./api.js";

function refuse(option, text, expected) {
  throw new Problem({ message: `\`${option}\` is ${JSON.stringify(text)}, but must be ${expected}.` });
}

/** Null for a blank. A comma may be the decimal mark, unless it could as well mark thousands. */
function amount(option, text, expected, allowed) {
  const digits = text.normalize("NFKC").trim();
  if (!digits) return null;
  const value = /^(\d+|\d*\.\d+|\d+,\d{1,2})$/.test(digits) ? Number(digits.replace(",", ".")) : NaN;
  return value >= 0 && allowed(value) ? value : refuse(option, text, expected);
}

export const lineNumber = (text) => amount("table.header_row", text, "a line's number, or 0 for none", Number.isInteger);

export const columnWeight = (text) => amount("weight", text, "a number from 0 to 1000", (value) => value <= 1000);

export function smallestShare(text) {
  const percent = amount("min_share", text.replace(/%\s*$/, ""), "a percentage under 100", (value) => value < 100);
  return percent && percent / 100;
}

export const smallestShareText = (share) => (share ? String(Number((100 * share).toPrecision(12))) : "");

/** A number, or a range as `[least, most]`. */
export function clusterCount(text) {
  if (!text.trim()) return null;
  const ends = text.normalize("NFKC").match(/^\s*(\d+)\s*(?:(?:-|–|to)\s*(\d+)\s*)?$/);
  const [least, most] = [Number(ends?.[1]), Number(ends?.[2] ?? ends?.[1])];
  if (!(least >= 1 && least <= most)) refuse("k", text, "a whole number, or a range such as 4 to 7");
  return least === most ? least : [least, most];
}

export const clusterCountText = (k) => [k ?? []].flat().join(" to ");

/** One on each line. Among numbers a semicolon parts them too, and so does a comma that is no decimal mark. */
export function missingCodes(text, { levels, decimal }) {
  const between = levels.length ? /\n/ : decimal === "," ? /[\n;]|,\s/ : /[\n;,]/;
  return text.split(between).map((code) => code.trim()).filter(Boolean);
}
