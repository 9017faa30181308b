// Text as numbered lines, with the query's words marked and code lightly coloured.
// Both only guide the eye; the ranking is the server's.

import { h } from "./dom.js";

// The parts of an identifier are words, and so is each character of Chinese or Japanese.
const WORD =
  /(\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\d+|[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]|[\p{Lo}\p{M}]+)/u;
const COMMON = new Set(
  "and are can did does for from has how its that the this was what when where which who why with".split(
    " ",
  ),
);
const KEYWORDS = `and as async await begin break case catch class const continue create declare def
  elif else end enum except export extends finally fn for from func function if impl import in insert
  interface is join let new not or package private pub public raise return returns select static
  struct then throw try type update use var when where while with yield`.split(/\s+/);
const LIKE_C = "c cpp csharp go java javascript kotlin php rust swift tsx typescript".split(" ");
const COMMENTS = {
  ...Object.fromEntries(LIKE_C.map((language) => [language, String.raw`//.*|/\*[^]*?\*/`])),
  ...{ python: "#.*", ruby: "#.*", bash: "#.*", sql: "--.*" },
};
const STRINGS = String.raw`"""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const LONGEST_COLOURED_LINE = 2000;

export const isCode = (language) => Object.hasOwn(COMMENTS, language);

/** The stems of the query's words that are worth marking. */
export function queryStems(query) {
  const words = query.split(WORD).filter((_, index) => index % 2);
  const tells = (word) =>
    (word.length > 2 || /\P{ASCII}/u.test(word)) && !COMMON.has(word.toLowerCase());
  return new Set(words.filter(tells).map(stem));
}

const stem = (word) =>
  word
    .toLowerCase()
    .replace(/(?<=\w{3})(ing|ed|es|(?<!s)s|e)$/, "")
    .replace(/y$/, "i");

export function numberedLines({ text, startLine, language }, stems) {
  const lines = [[]];
  for (const [kind, piece] of tokens(text.replace(/\r?\n$/, ""), language)) {
    piece.split(/\r?\n/).forEach((part, index) => {
      if (index) lines.push([]);
      lines.at(-1).push(kind ? h(`span.${kind}`, marked(part, stems)) : marked(part, stems));
    });
  }
  return lines.map((line, index) =>
    h(".line", { "data-line": startLine + index }, h("span", line)),
  );
}

function marked(text, stems) {
  if (!stems?.size) return text;
  const pieces = [""];
  for (const piece of text.split(WORD)) {
    if (stems.has(stem(piece))) pieces.push(h("mark", piece), "");
    else pieces[pieces.length - 1] += piece;
  }
  return pieces;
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
