// The public API. The key lasts as long as the tab does.

const KEY = "peakmix-key";
let asking = null;

function askForKey(refused) {
  const dialog = document.querySelector("dialog");
  const form = dialog.querySelector("form");
  asking ??= new Promise((resolve, reject) => {
    dialog.querySelector("#key-hint").textContent = refused
      ? "That key was not accepted. Check it, and try again."
      : "Whoever runs it can make one with “peakmix keys create”.";
    dialog.returnValue = "";
    dialog.onclose = () => {
      asking = null;
      if (!dialog.returnValue) return reject(new Error("This service needs an API key. Reload the page to enter one."));
      sessionStorage.setItem(KEY, form.elements.key.value.trim());
      form.reset();
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

async function request(method, path, body) {
  const key = sessionStorage.getItem(KEY);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (body && !(body instanceof FormData)) headers["Content-Type"] = "application/json";
  const answer = await fetch(path, { method, headers, body: headers["Content-Type"] ? JSON.stringify(body) : body })
    .catch(() => Promise.reject(new Error("The service cannot be reached. Is it running?")));
  if (answer.status === 401) {
    if (key === sessionStorage.getItem(KEY)) await askForKey(Boolean(key)); // or one came meanwhile
    return request(method, path, body);
  }
  if (answer.ok) return answer;
  const problem = await answer.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The service answered ${answer.status}.`);
}

export async function call(method, path, body) {
  const answer = await request(method, path, body);
  return answer.status === 204 ? null : answer.json();
}

export const get = (path) => call("GET", path);

export const getBlob = async (path) => (await request("GET", path)).blob();

export function upload(path, file, options) {
  const form = new FormData();
  form.append("options", JSON.stringify(options));
  form.append("file", file);
  return call("POST", path, form);
}

export async function download(path, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(await getBlob(path)), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
