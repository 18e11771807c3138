// The public API. The key lasts as long as the tab does.

const KEY = "peakmix-key";
const PASSING = ["unreachable", "unavailable", "busy"];
const RETRY_MS = 1000;
const UNREACHABLE = { code: "unreachable", message: "The service cannot be reached. Try again in a moment." };

/** A fault in words, with the service's own code where it has one. */
export class Problem extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** Fires `refused` when the key will not do, and `lost` or `reached` as the service goes and comes. */
export const link = new EventTarget();
const tell = (name) => link.dispatchEvent(new Event(name));

export const heldKey = () => sessionStorage.getItem(KEY);
export const holdKey = (key) => (key ? sessionStorage.setItem(KEY, key) : sessionStorage.removeItem(KEY));

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** `fetch` cannot say how far an upload has come. */
function exchange(method, path, { body, headers, signal, timeout = 0, onProgress }) {
  const request = new XMLHttpRequest();
  const abort = () => request.abort();
  request.open(method, path);
  Object.assign(request, { responseType: "blob", timeout });
  for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
  if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  signal?.addEventListener("abort", abort);
  request.send(body);
  return new Promise((resolve) => (request.onloadend = () => resolve(request)))
    .finally(() => signal?.removeEventListener("abort", abort));
}

const jsonOf = async ({ response }) => (response?.size ? JSON.parse(await response.text()) : null);

async function send(method, path, options = {}) {
  const key = heldKey();
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  options.signal?.throwIfAborted();
  const answer = await exchange(method, path, { ...options, headers });
  options.signal?.throwIfAborted();
  if (answer.status === 401 && key === heldKey()) tell("refused");
  if (answer.status >= 200 && answer.status < 300) return answer;
  const problem = await jsonOf(answer).catch(() => null);
  if (problem?.code) throw new Problem(problem);
  const byProxy = answer.status > 0 && answer.status < 500;
  throw new Problem(byProxy ? { message: `A proxy refused the request, with status ${answer.status}.` } : UNREACHABLE);
}

/** Reading changes nothing, so it is tried for as long as the service is away. */
async function read(path, options) {
  for (;;) {
    try {
      const answer = await send("GET", path, options);
      tell("reached");
      return answer;
    } catch (error) {
      if (!PASSING.includes(error.code)) throw error;
      if (error.code !== "busy") tell("lost");
      await pause(RETRY_MS);
    }
  }
}

/** A path with its query, less the parameters that are blank. */
export function withQuery(path, parameters) {
  return `${path}?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;
}

export const get = async (path, options) => jsonOf(await read(path, options));

export const getBlob = async (path, options) => (await read(path, options)).response;

export const call = async (method, path, body, options) => jsonOf(await send(method, path, { ...options, body: JSON.stringify(body) }));

/** `fields` go beside the file, objects as JSON. */
export async function upload(path, file, fields, options) {
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Problem({ message: `${file.name} has changed or moved since you chose it. Choose it again.` });
  });
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, typeof value === "string" ? value : JSON.stringify(value));
  body.append("file", file);
  return jsonOf(await send("POST", path, { ...options, body }));
}

/** Saves a file under the name that the service gives it. */
export async function download(path) {
  const answer = await send("GET", path);
  const [, name] = answer.getResponseHeader("Content-Disposition").match(/filename\*=UTF-8''(.+)$/);
  const href = URL.createObjectURL(answer.response);
  Object.assign(document.createElement("a"), { href, download: decodeURIComponent(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The service's own list of its routes and types. */
export const reference = await (await fetch("/openapi.json")).json();
