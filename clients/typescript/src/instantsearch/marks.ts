// Writes marks as the tags that InstantSearch expects, so that a user's text stays text.

import { markRanges } from "../offsets.js";
import type { Params } from "./params.js";

export type Marks = [number, number][];

// InstantSearch asks for this tag when it will escape the text itself.
const PLACEHOLDER = "__ais-highlight__";
// It then looks for its tags in the text. An invisible word joiner makes a user's copy differ.
const LOOKS_LIKE_A_TAG = /<(?=\/?mark>)|(?<=ais-)(?=highlight)/g;
const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
// A match must not start or end inside a word, in scripts that put spaces between words.
const IN_A_WORD = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]`;

export function tagged(text: string, marks: Marks, params: Params): string {
  const { highlightPreTag: open, highlightPostTag: close } = params;
  return markRanges(text, marks)
    .map(({ text, marked }) => {
      const safe =
        open === PLACEHOLDER
          ? text.replace(LOOKS_LIKE_A_TAG, "$&\u2060")
          : text.replace(/[&<>"']/g, (c) => ENTITIES[c as keyof typeof ENTITIES]);
      return marked ? open + safe + close : safe;
    })
    .join("");
}

/** Where `part` is in the text, whatever its case. */
export function textMarks(text: string, part: string): Marks {
  return part ? matches(text, literal(part)) : [];
}

/** Where any of the words is in the text as a whole word. */
export function wordMarks(text: string, words: string[]): Marks {
  if (!words.length) return [];
  return matches(text, `(?<!${IN_A_WORD})(?:${words.map(literal).join("|")})(?!${IN_A_WORD})`);
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

function matches(text: string, pattern: string): Marks {
  let end = 0;
  // With a capturing group, the pieces are a gap and a match in turn.
  return text.split(new RegExp(`(${pattern})`, "iu")).flatMap((piece, n): Marks => {
    const start = end;
    end += [...piece].length;
    return n % 2 ? [[start, end]] : [];
  });
}
