// Follows a scope's index status, and changes to the database, while the tab is in view.

import { askConsole, call } from "./api.js";

const BUSY_MS = 1000;
const IDLE_MS = 3000;

export const isIndexing = ({ pending, unembedded }) => pending + unembedded > 0;

/** Listeners get `{ status, revision }` or `{ error }`: the latest at once, then each change. */
export function watchStatus(scope, signal) {
  const listeners = new Set();
  let latest, timer;
  let round = 0;

  async function refresh() {
    clearTimeout(timer);
    if (signal.aborted || document.hidden) return;
    const own = ++round;
    const asked = [call("/status", scope.key, signal), askConsole("revision", {}, signal)];
    const next = await Promise.all(asked).then(
      ([status, revision]) => ({ status, revision }),
      ({ message, hint }) => ({ error: { message, hint } }),
    );
    if (signal.aborted || own !== round) return;
    if (JSON.stringify(next) !== JSON.stringify(latest)) {
      latest = next;
      for (const listener of listeners) listener(next);
    }
    const isBusy = next.status && isIndexing(next.status.freshness);
    timer = setTimeout(refresh, isBusy ? BUSY_MS : IDLE_MS);
  }

  /** Returns a function that stops the listening. */
  function listen(listener) {
    listeners.add(listener);
    if (latest) listener(latest);
    return () => listeners.delete(listener);
  }

  /** Calls `listener` at each change, until one finds that `element` has left the page. */
  function whileShown(element, listener) {
    const notify = () => (element.isConnected ? listener() : listeners.delete(notify));
    listeners.add(notify);
  }

  document.addEventListener("visibilitychange", refresh, { signal });
  refresh();
  return { listen, whileShown, refresh };
}

/** The index in a word or two, and its colour. */
export function health({ status, error }) {
  if (error) return { text: "Unavailable", tone: "failed" };
  if (status.freshness.degraded) return { text: "Degraded", tone: "pending" };
  if (isIndexing(status.freshness)) return { text: "Indexing", tone: "pending" };
  if (status.freshness.failed) return { text: `${status.freshness.failed} failed`, tone: "failed" };
  return { text: "Fresh", tone: "indexed" };
}
