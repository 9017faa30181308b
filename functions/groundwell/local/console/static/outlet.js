// A place on the page for one request's outcome, which can be kept up to date.

import { fill, h } from "./dom.js";
import { failure, loading } from "./parts.js";

const sources = new WeakMap();

/** Lets a refresh keep this element, and whatever is open in it, for as long as `data` is equal. */
export function drawnFrom(data, element) {
  sources.set(element, JSON.stringify(data));
  return element;
}

/**
 * `load(text, draw)` shows `text` while `draw(signal)` runs, then its elements or its error. A
 * newer load ends the one before, so replies cannot cross. `refresh()` repeats it in place.
 */
export function outlet(...initial) {
  const element = h(".outlet", initial);
  let latest, running, isOutdated;

  async function run(text, draw) {
    running?.abort();
    const { signal } = (running = new AbortController());
    isOutdated = false;
    const drawn = await draw(signal).catch((error) => failure(error, () => load(text, draw)));
    if (signal.aborted) return;
    running = undefined;
    const old = new Map([...element.children].map((child) => [sources.get(child), child]));
    const kept = (child) => (sources.has(child) && old.get(sources.get(child))) || child;
    const focused = document.activeElement;
    fill(element, [drawn].flat(Infinity).map(kept));
    if (element.contains(focused)) focused.focus({ preventScroll: true });
    if (isOutdated) refresh();
  }

  function load(text, draw) {
    latest = [text, draw];
    fill(element, loading(text));
    return run(text, draw);
  }

  /** Like `load`, but what is shown stays until the reply comes, so that typing does not flicker. */
  function replace(text, draw) {
    if (!latest) return load(text, draw);
    latest = [text, draw];
    return run(text, draw);
  }

  function refresh() {
    if (running) isOutdated = true;
    else if (latest && element.isConnected) run(...latest);
  }

  return { element, load, replace, refresh };
}
