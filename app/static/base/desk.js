// What outlives a screen, until the user signs out.

import { createContext } from "../vendor/preact.js";

/** Holds the `draft` that is being set up, `edit(draft)` to open another, and `files`: the file of each job that this tab started. */
export const Desk = createContext(null);

export const go = (path) => void (location.hash = `#${path}`);
