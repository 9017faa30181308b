// Text as numbered lines, with the words that matched marked and code lightly coloured.

import { h } from "./dom.js";

const KEYWORDS = `and as async await begin break case catch class const continue create declare def
  elif else end enum except export extends finally fn for from func function if impl import in
  insert interface is join let new not or package private pub public raise return returns select
  static struct then throw try type update use var when where while with yield`.split(/\s+/);
const LIKE_C = "c cpp csharp go java javascript kotlin php rust swift tsx typescript".split(" ");
const COMMENTS = {
  ...Object.fromEntries(LIKE_C.map((language) => [language, String.raw`//.*|/\*[^]*?\*/`])),
  ...{ python: "#.*", ruby: "#.*", bash: "#.*", sql: "--.*" },
};
const STRINGS = String.raw`"""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const LONGEST_COLOURED_LINE = 2000;

export const isCode = (language) => Object.hasOwn(COMMENTS, language);

/** `highlights` are `[start, end]` pairs in code points, in order, as a hit gives them. */
export function numberedLines({ text, startLine, language, highlights = [] }) {
  const lines = [[]];
  const mark = marker(highlights);
  for (const [kind, token] of tokens(text.replace(/(\r\n?|\n)$/, ""), language)) {
    token.split(/(\r\n?|\n)/).forEach((part, index) => {
      const pieces = mark(part);
      if (index % 2) lines.push([]);
      else lines.at(-1).push(kind ? h(`span.${kind}`, pieces) : pieces);
    });
  }
  return lines.map((line, index) =>
    h(
      ".line",
      { "data-line": startLine + index },
      h("span", { dir: isCode(language) ? "ltr" : "auto" }, line),
    ),
  );
}

export const marked = (text, highlights) => marker(highlights)(text);

/** Returns a function that takes the text's consecutive parts, and marks each one. */
export function marker(highlights = []) {
  let offset = 0;
  return (part) => {
    const [characters, first] = [[...part], offset];
    offset += characters.length;
    const slice = (start, end) => characters.slice(start - first, end - first).join("");
    const pieces = [];
    let at = first;
    for (const [start, end] of highlights.filter(([a, b]) => b > first && a < offset)) {
      const from = Math.max(start, first);
      pieces.push(slice(at, from), h("mark", slice(from, end)));
      at = end;
    }
    return [...pieces, slice(at, offset)];
  };
}

function* tokens(text, language) {
  let at = 0;
  if (isCode(language) && text.split("\n").every((line) => line.length < LONGEST_COLOURED_LINE)) {
    const kinds = {
      comment: COMMENTS[language],
      string: STRINGS,
      keyword: String.raw`(?<![\w.])(?:${KEYWORDS.join("|")})\b`,
    };
    const choices = Object.entries(kinds).map(([kind, source]) => `(?<${kind}>${source})`);
    for (const match of text.matchAll(new RegExp(choices.join("|"), "g"))) {
      yield [null, text.slice(at, match.index)];
      yield [Object.keys(kinds).find((kind) => match.groups[kind]), match[0]];
      at = match.index + match[0].length;
    }
  }
  yield [null, text.slice(at)];
}
