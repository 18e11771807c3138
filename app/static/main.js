// The frame around every screen, and which screen the address stands for.

import { SignIn, useAccess } from "./access.js";
import { get, heldKey } from "./base/api.js";
import { Desk, go } from "./base/desk.js";
import { useLoad } from "./base/hooks.js";
import { Loaded } from "./base/parts.js";
import { Home } from "./jobs/home.js";
import { Job } from "./jobs/job.js";
import { Comparison } from "./result/comparison.js";
import { BatchScreen } from "./scoring/batch.js";
import { Models } from "./scoring/models.js";
import { Draft } from "./setup/draft.js";
import { Setup } from "./setup/setup.js";
import { html, render, useEffect, useLayoutEffect, useMemo, useRef, useState } from "./vendor/preact.js";

const HEARTBEAT_MS = 3000; // how long a revoked key's data stays on screen

function useAddress() {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return hash.match(/\w+/g) ?? [];
}

function Screen({ address: [kind, id, tab, other], draft }) {
  if (kind === "jobs" && other) return html`<${Comparison} id=${id} old=${other} />`;
  if (kind === "jobs" && id) return html`<${Job} id=${id} tab=${tab} />`;
  if (kind === "batches" && id) return html`<${BatchScreen} id=${id} />`;
  if (kind === "models") return html`<${Models} />`;
  return kind === "new" ? html`<${Setup} draft=${draft} key=${draft} />` : html`<${Home} />`;
}

/** Any call shows whether the key still holds. Other faults are for each screen to report. */
const beat = (options) => get("/jobs?limit=1", options).catch(({ code }) => code !== "unauthorized");

function Workspace() {
  const address = useAddress();
  const [draft, setDraft] = useState(() => new Draft());
  const desk = useMemo(() => ({ files: new Map(), edit: (next) => (setDraft(next), go("/new")) }), []);
  const heartbeat = useLoad(beat, [], { again: () => HEARTBEAT_MS });
  const screen = [address[0], address[1], address[3]].join();
  const main = useRef();
  useEffect(() => {
    main.current.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [screen]);
  return html`
    <main tabindex="-1" ref=${main}>
      <${Desk.Provider} value=${desk}>
        <${Loaded} state=${heartbeat}>${() => html`<${Screen} key=${screen} address=${address} draft=${draft} />`}<//>
      <//>
    </main>`;
}

function App() {
  const { locked, lost, signIn, signOut } = useAccess();
  return html`
    <header>
      <a class="brand" href="#/"><img src="/static/icon.svg" alt="" width="26" height="26" />Peakmix</a>
      <nav aria-label="Main">
        <a href="#/">Jobs</a><a href="#/models">Models</a><a href="/docs">API</a>
        ${heldKey() && html`<button class="link" onClick=${signOut}>Sign out</button>`}
      </nav>
    </header>
    <div class="banner" role="status">${lost && html`<p class="notice">The service cannot be reached. Trying again…</p>`}</div>
    ${locked ? html`<${SignIn} why=${locked} onKey=${signIn} />` : html`<${Workspace} />`}`;
}

render(html`<${App} />`, document.body);
