// Why a document ranks where it does in a search, or is missing from it.

import { call } from "../api.js";
import { h, table } from "../dom.js";
import { place } from "../facts.js";
import { outlet } from "../outlet.js";
import { bar } from "../parts.js";
import { inPageTerms } from "../wording.js";

/**
 * Explains the first of `documents` that exists, and again after each change to the database. One
 * has either a `path`, or a hit's `source`, `sourceId` and `span`.
 */
export function explain(scope, { path: pathFilter, ...search }, documents) {
  const { element, load, refresh } = outlet();
  scope.live.whileShown(element, refresh);
  load("Asking why…", async (signal) => {
    let reply;
    for (const document of documents) {
      reply = await ask({ ...search, pathFilter, ...document }, signal);
      if (reply.standing) return ranking(reply, document.span);
      if (reply.verdict !== "absent") break;
    }
    return h("p.verdict", inPageTerms(reply.text));
  });
  return element;
}

/** Calls `/why`. If several documents have the name, it asks again with the search's table. */
async function ask(request, signal) {
  try {
    return await call("/why", request, signal);
  } catch (error) {
    if (error.code !== "ambiguous") throw error;
    if (request.sources && !request.source) {
      return ask({ ...request, source: request.sources[0] }, signal);
    }
    return { text: `${error.message} Choose its table above, or use Why? on one of its hits.` };
  }
}

function ranking({ standing, outrankedBy, hit, duplicateOf, missingWords }, span) {
  const compared = [...outrankedBy, standing];
  const gains = (each) => Object.entries(each.signals).filter(([, value]) => value > 0);
  const names = [...new Set(compared.flatMap((each) => gains(each).map(([name]) => name)))];
  const tone = (name) => `series-${names.indexOf(name) % 12}`;
  const widest = Math.max(...compared.map((each) => gains(each).reduce((n, [, x]) => n + x, 0)));
  const row = (each) => {
    const segments = gains(each).map(([label, value]) => ({ label, value, tone: tone(label) }));
    const spoken = segments.map(({ label, value }) => `${label} ${value.toFixed(2)}`).join(", ");
    return [
      ...(span ? [] : [each.rank]),
      h(each === standing ? "strong.path" : "span.path", place(each)),
      bar(spoken, widest, segments),
      each.score.toFixed(2),
    ];
  };
  const own = (name) => h("b", (standing.signals[name] ?? 0).toFixed(2));
  const signal = (name) => h("span.state", h(`span.dot.${tone(name)}`), name, own(name));
  const losses = Object.entries(standing.signals).filter(([, value]) => value < 0);
  const outcome = () => {
    if (hit) return `${span ? "is" : "first appears as"} hit ${hit}.`;
    if (duplicateOf) return `is shown under hit ${duplicateOf}, which holds the same words.`;
    return "is not among the hits at this limit.";
  };
  return [
    h(
      "p.verdict",
      // Give no rank for a passage: ranks count documents, so several passages would share one.
      span ? "This passage " : `This document is number ${standing.rank} among documents, and `,
      outcome(),
      missingWords.length > 0 && ` Words that the document lacks: ${missingWords.join(", ")}.`,
      losses.map(([name, value]) => ` It loses ${(-value).toFixed(2)} for ${name}.`),
    ),
    table([...(span ? [] : ["Rank"]), "Passage", "Signals", "Score"], compared.map(row)),
    h(".legend", names.map(signal)),
  ];
}
