// Work that belongs to a view, and ends with it: a slow answer never lands on another screen.

import { useEffect, useLayoutEffect, useMemo, useState } from "../vendor/preact.js";
import { get, pause } from "./api.js";

const POLL_TIMEOUT_MS = 15_000; // a connection that died in silence is given up

/**
 * What `load({signal})` gives, as `{value, error}`. It starts again when one of `inputs` changes.
 * With `keep`, the last value stays meanwhile. `again(value)` is the milliseconds until a repeat, or false.
 */
export function useLoad(load, inputs, { keep = false, again = () => false } = {}) {
  const turn = useMemo(() => new AbortController(), inputs);
  const [state, setState] = useState({});
  useEffect(() => {
    const settle = (outcome) => turn.signal.aborted || setState({ ...outcome, turn });
    (async () => {
      for (let wait = 0; wait !== false && !turn.signal.aborted; await pause(wait)) {
        const value = await load({ signal: turn.signal });
        settle({ value });
        wait = again(value);
      }
    })().catch((error) => settle({ error }));
    return () => turn.abort();
  }, [turn]);
  return state.turn === turn ? state : { value: keep ? state.value : undefined };
}

/** What a path holds; nothing for no path. */
export const useGet = (path, settings, inputs = []) => useLoad((options) => (path ? get(path, options) : undefined), [path, ...inputs], settings);

/** The same, read anew every so often. */
export function usePolled(path, again, inputs = []) {
  return useLoad((options) => get(path, { ...options, timeout: POLL_TIMEOUT_MS }), [path, ...inputs], { keep: true, again });
}

/** A number that `raise` changes, to have something loaded again. */
export function useRevision() {
  const [revision, setRevision] = useState(0);
  return [revision, () => setRevision((last) => last + 1)];
}

/** Runs `work({signal}, fields)` when a form is submitted, one at a time, and keeps its failure. */
export function useAction(work) {
  const life = useMemo(() => new AbortController(), []);
  const [state, setState] = useState({});
  useLayoutEffect(() => () => life.abort(), []);
  async function run(event) {
    event.preventDefault();
    if (state.busy) return;
    setState({ busy: true });
    try {
      await work({ signal: life.signal }, Object.fromEntries(new FormData(event.target)));
      setState({});
    } catch (error) {
      setState({ error });
    }
  }
  return { ...state, run };
}

export function useTitle(title) {
  useEffect(() => void (document.title = `${title} · Peakmix`), [title]);
}
