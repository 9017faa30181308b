// Wraps matches in InstantSearch's highlight tags, and keeps users' text from being read as markup.

import { markRanges } from "../offsets.js";
import type { Params } from "./params.js";

export type Marks = [number, number][];

// When InstantSearch asks for this tag, it escapes the text itself.
const PLACEHOLDER = "__ais-highlight__";
// Matches user text that InstantSearch would take for one of its tags. An invisible word joiner is
// inserted there, so that it no longer does.
const LOOKS_LIKE_A_TAG = /<(?=\/?mark>)|(?<=ais-)(?=highlight)/g;
const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
// The characters of scripts that put spaces between words. A whole-word match must not touch one.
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

/** The ranges at which `part` occurs in the text, ignoring case. */
export function textMarks(text: string, part: string): Marks {
  return part ? matches(text, literal(part)) : [];
}

/** The ranges at which any of the words occurs in the text as a whole word. */
export function wordMarks(text: string, words: string[]): Marks {
  if (!words.length) return [];
  return matches(text, `(?<!${IN_A_WORD})(?:${words.map(literal).join("|")})(?!${IN_A_WORD})`);
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

function matches(text: string, pattern: string): Marks {
  let end = 0;
  // Splitting on a capturing group gives gaps at even indexes and matches at odd ones.
  return text.split(new RegExp(`(${pattern})`, "iu")).flatMap((piece, n): Marks => {
    const start = end;
    end += [...piece].length;
    return n % 2 ? [[start, end]] : [];
  });
}
