// Keeps a scope's index status up to date while the tab is in view.

import { call } from "./api.js";

const BUSY_MS = 1000;
const IDLE_MS = 3000;

export const isIndexing = ({ pending, unembedded }) => pending + unembedded > 0;

/** Listeners get `{ status }` or `{ error }`: the latest at once, and then each change. */
export function watchStatus(scope, signal) {
  const listeners = [];
  let latest, timer;
  let round = 0;

  async function refresh() {
    clearTimeout(timer);
    if (signal.aborted || document.hidden) return;
    const own = ++round;
    const next = await call("/status", scope.key, signal).then(
      (status) => ({ status }),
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

  function listen(listener) {
    listeners.push(listener);
    if (latest) listener(latest);
  }

  document.addEventListener("visibilitychange", refresh, { signal });
  refresh();
  return { listen, refresh };
}

/** The index in a word or two, and its colour. */
export function health({ status, error }) {
  if (error) return { text: "Unavailable", tone: "failed" };
  if (status.freshness.degraded) return { text: "Degraded", tone: "pending" };
  if (isIndexing(status.freshness)) return { text: "Indexing", tone: "pending" };
  if (status.freshness.failed) return { text: `${status.freshness.failed} failed`, tone: "failed" };
  return { text: "Fresh", tone: "indexed" };
}
