// Signing in and out. While the page is locked it holds nothing of the workspace.

import { heldKey, holdKey, link } from "./base/api.js";
import { go } from "./base/desk.js";
import { useTitle } from "./base/hooks.js";
import { Field, Panel } from "./base/parts.js";
import { html, useLayoutEffect, useRef, useState } from "./vendor/preact.js";

const NEEDED = "Whoever runs the service can make one with “peakmix keys create”.";
const REFUSED = "That key was not accepted. It may be mistyped, or have been revoked.";

/** `locked` says why a key is asked for, and `lost` whether the service is away. */
export function useAccess() {
  const [locked, setLocked] = useState(null);
  const [lost, setLost] = useState(false);
  function lock(why) {
    holdKey(null);
    setLocked((already) => already ?? why);
    setLost(false);
  }
  useLayoutEffect(() => {
    link.addEventListener("refused", () => lock(heldKey() ? REFUSED : NEEDED));
    link.addEventListener("lost", () => setLost(true));
    link.addEventListener("reached", () => setLost(false));
  }, []);
  return {
    locked,
    lost,
    signIn: (key) => (holdKey(key), setLocked(null)),
    signOut: () => (lock("You have signed out."), go("/")),
  };
}

export function SignIn({ why, onKey }) {
  const input = useRef();
  useTitle("Sign in");
  useLayoutEffect(() => input.current.focus(), []);
  function submit(event) {
    event.preventDefault();
    onKey(input.current.value.trim());
  }
  return html`
    <main class="narrow">
      <${Panel} title="This service needs an API key" hint=${why}>
        <form class="action" onSubmit=${submit}>
          <${Field} label="API key"><input ref=${input} type="password" autocomplete="off" required pattern="\\s*[!-~]+\\s*" /><//>
          <button class="primary">Sign in</button>
        </form>
      <//>
    </main>`;
}
