// Which view the address stands for.

import { fill, h, showError } from "./dom.js";
import { showHistory } from "./history.js";
import { showJob } from "./job.js";
import { uploadView } from "./upload.js";

async function route(event) {
  const view = h("div");
  const main = fill(document.querySelector("main"), view);
  const [, job] = location.hash.match(/^#\/jobs\/(\w+)$/) ?? [];
  showError(null);
  if (event) main.focus();
  try {
    if (job) return await showJob(view, job);
    const history = h("div");
    fill(view, uploadView(), history);
    await showHistory(history);
  } catch (error) {
    if (view.isConnected) showError(error);
  }
}

addEventListener("hashchange", route);
route();
