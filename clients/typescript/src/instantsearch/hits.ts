// Converts a hit to Algolia's form: flat, with a marked copy of each text for Highlight and
// Snippet.

import { sliceCodePoints } from "../offsets.js";
import type { RowHit } from "../rows.js";
import { tagged, wordMarks } from "./marks.js";
import { type Params, snippetLengths } from "./params.js";

export function toHit(hit: RowHit, params: Params): object {
  const { source, sourceId, scope, title, snippet } = hit;
  const known = new Map([
    [snippet, hit.highlights],
    [title, hit.titleHighlights],
  ]);
  const words = [...known].flatMap(([text, marks]) =>
    marks.map(([start, end]) => sliceCodePoints(text, start, end)),
  );
  const lengths = snippetLengths(params);

  // The database marks the title and the snippet. Other columns get the same words marked.
  function highlight(text: string) {
    const marks = known.get(text) ?? wordMarks(text, words);
    return {
      value: tagged(text, marks, params),
      matchLevel: marks.length ? "full" : "none",
      matchedWords: marks.map(([start, end]) => sliceCodePoints(text, start, end)),
    };
  }

  function results(shorten: (name: string, text: string) => string) {
    const entries = Object.entries({ title, snippet, ...hit.row }).flatMap(([name, value]) => {
      const result = (each: unknown) => highlight(shorten(name, String(each)));
      if (![value].flat().every((each) => typeof each !== "object")) return [];
      return [[name, Array.isArray(value) ? value.map(result) : result(value)]];
    });
    return Object.fromEntries(entries);
  }

  return {
    ...{ source, sourceId, scope, title, snippet },
    ...hit.row,
    objectID: `${source}/${sourceId}`,
    _highlightResult: results((_, text) => text),
    _snippetResult: results((name, text) =>
      excerpt(text, words, lengths.get(name) ?? lengths.get("*") ?? Infinity),
    ),
  };
}

/** At most `length` words of the text, around the first of the `marked` words. */
function excerpt(text: string, marked: string[], length: number): string {
  const words = text.trim().split(/\s+/);
  if (words.length <= length) return text;
  const before = sliceCodePoints(text, 0, wordMarks(text, marked)[0]?.[0] ?? 0);
  const first = before.trimStart().split(/\s+/).length - 1;
  const start = Math.max(0, Math.min(first - Math.floor(length / 3), words.length - length));
  const end = start + length;
  return (start ? "…" : "") + words.slice(start, end).join(" ") + (end < words.length ? "…" : "");
}
