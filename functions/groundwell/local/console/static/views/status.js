// What is indexed, what is not and why, as it changes.

import { isServiceRole, rpc } from "../api.js";
import { fill, h, table } from "../dom.js";
import { breakable, documentName } from "../facts.js";
import { inline } from "../markdown.js";
import {
  bar,
  button,
  counted,
  empty,
  failure,
  heading,
  loading,
  notice,
  number,
} from "../parts.js";

const MESSAGE_MS = 4000;

export function statusView({ scope, signal }) {
  const { live } = scope;
  const body = h(".outlet", loading("Reading the index…"));
  const outcome = h(".outlet");
  const retry = button("Retry failures", async () => {
    try {
      const args = { p_collection: scope.collection, p_scope: scope.id };
      const queued = await rpc("groundwell_retry", args, signal);
      const done = queued ? `Queued ${counted(queued, "item")} again.` : "Woke the indexer.";
      const message = h("p.muted", { role: "status" }, done);
      fill(outcome, message);
      setTimeout(() => message.remove(), MESSAGE_MS);
      live.refresh();
    } catch (error) {
      fill(outcome, failure(error));
    }
  });
  retry.disabled = true;
  retry.hidden = !isServiceRole();
  live.listen(({ status, error }) => {
    retry.disabled = !status?.freshness.failed && !status?.freshness.degraded;
    fill(body, error ? failure(error, live.refresh) : report(scope, status));
  });
  const title = heading("Index", `The state of every ${scope.noun}, updated live.`, retry);
  return { element: h("section.view", title, outcome, body), shown: () => fill(outcome) };
}

function report(scope, status) {
  const { total, indexed, skipped, chunks, model, documents, omitted, freshness } = status;
  const { pending, failed, unembedded, degraded } = freshness;
  if (!total && !degraded) {
    if (!isServiceRole()) return empty(`This user can select no ${scope.noun} here`);
    return empty(`This ${scope.kind} has no ${scope.noun}s`, `Add some with \`${scope.command}\`.`);
  }
  const states = Object.entries({ indexed, pending, skipped, failed }).map(([state, value]) => ({
    label: state,
    tone: state,
    value,
  }));
  const facts = [
    counted(total, scope.noun),
    counted(chunks, "chunk"),
    unembedded && `${number(unembedded)} awaiting a vector`,
    model ?? "no embedding model, so search uses keywords",
  ];
  return [
    degraded && notice(degraded),
    h(
      ".card.padded",
      h("dl.counts", states.map(count)),
      bar(`${number(indexed)} of ${number(total)} indexed`, total, states),
      h("p.muted", facts.filter(Boolean).join(" · ")),
    ),
    documents.length
      ? table(["Path", "State", "Reason"], documents.map(row))
      : empty("Nothing needs attention", `No ${scope.noun} is pending, skipped or failed.`),
    omitted > 0 && h("p.muted", `And ${number(omitted)} more.`),
  ];
}

const count = ({ label, tone, value }) =>
  h("", h("dt", h(`span.dot.${tone}`), label), h("dd", number(value)));

const row = ({ state, reason, ...document }) => [
  h("bdi.path", breakable(documentName(document))),
  h("span.state", h(`span.dot.${state}`), state),
  inline(reason),
];
