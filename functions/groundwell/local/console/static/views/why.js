// Why a document ranks where it does in a search, or is missing from it.

import { call } from "../api.js";
import { h, table } from "../dom.js";
import { outlet } from "../outlet.js";
import { bar } from "../parts.js";
import { lineRange } from "../passage.js";

/** `document` has a `path` and, for a hit, its `source`, `sourceId` and `span`. */
export function explain({ path: pathFilter, ...search }, document) {
  const { element, load } = outlet();
  load("Asking why…", async (signal) => {
    const reply = await call("/why", { ...search, pathFilter, ...document }, signal);
    return reply.standing ? ranking(reply, document.span) : h("p.verdict", reply.text);
  });
  return element;
}

function ranking({ standing, outrankedBy, hit, duplicateOf, missingWords }, span) {
  const standings = [...outrankedBy, standing];
  const gains = (each) => Object.entries(each.signals).filter(([, value]) => value > 0);
  const names = [...new Set(standings.flatMap((each) => gains(each).map(([name]) => name)))];
  const tone = (name) => `series-${names.indexOf(name) % 8}`;
  const widest = Math.max(...standings.map((each) => gains(each).reduce((n, [, x]) => n + x, 0)));
  const row = (each) => {
    const segments = gains(each).map(([label, value]) => ({ label, value, tone: tone(label) }));
    const spoken = segments.map(({ label, value }) => `${label} ${value.toFixed(2)}`).join(", ");
    const place = h("bdi.path", `${each.path}:${lineRange(each)}`);
    return [
      each.rank,
      each === standing ? h("strong", place) : place,
      bar(spoken, widest, segments),
      each.score.toFixed(2),
    ];
  };
  const own = (name) => h("b", (standing.signals[name] ?? 0).toFixed(2));
  const signal = (name) => h("span.state", h(`span.dot.${tone(name)}`), name, own(name));
  const losses = Object.entries(standing.signals).filter(([, value]) => value < 0);
  const outcome = () => {
    if (hit) return `${span ? "is" : "first appears as"} hit ${hit}.`;
    if (duplicateOf) return `is shown under hit ${duplicateOf}, which holds nearly the same text.`;
    return "is not among the hits at this limit.";
  };
  return [
    h(
      "p.verdict",
      `This ${span ? "passage" : "document"} is number ${standing.rank} in the ranking, and `,
      outcome(),
      missingWords.length > 0 && ` Words that the document lacks: ${missingWords.join(", ")}.`,
      losses.map(([name, value]) => ` It loses ${(-value).toFixed(2)} for ${name}.`),
    ),
    table(["Rank", "Best passage", "Signals", "Score"], standings.map(row)),
    h(".legend", names.map(signal)),
  ];
}
