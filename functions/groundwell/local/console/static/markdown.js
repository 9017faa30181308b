// The Markdown that models and the blueprint write, as elements. Links, images and HTML stay
// text: an answer can be swayed by what it read, and must not send the reader anywhere.

import { h, table } from "./dom.js";

const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/;
const HEADING = /^(#{1,6}) +(.*)/;
const ITEM = /^( *)([-*+]|\d{1,9}[.)]) +(.*)/;
const TABLE_RULE = /^\|[ :|-]+\|\s*$/;
const QUOTE = /^ {0,3}> ?/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const BLOCKS = [FENCE, HEADING, ITEM, QUOTE, RULE];
// Italics must stand apart from the words around them, so `a*b*c` and `snake_case_name` stay.
const WORD = String.raw`[\p{L}\p{N}_*/]`;
const STARRED = /\*(?=[^\s*])((?:[^*\n]|\*\*)+?)(?<=\S)\*/;
const UNDERSCORED = /_(?=[^\s_])([^_\n]+)(?<=\S)_/;
const SPANS = {
  code: /`([^`\n]+)`/,
  strong: /\*\*(?=\S)(.+?)(?<=\S)\*\*(?!\*)/,
  em: new RegExp(`(?<!${WORD})(?:${STARRED.source}|${UNDERSCORED.source})(?!${WORD})`, "u"),
  s: /~~(?=\S)(.+?)(?<=\S)~~/,
  mark: /\[(\d+)\]/,
};
const INLINE = new RegExp(
  Object.entries(SPANS)
    .map(([kind, { source }]) => `(?<${kind}>${source})`)
    .join("|"),
  "gu",
);

/** `cite(number)` may give an element to stand for the mark `[number]`. */
export function inline(text, cite) {
  const pieces = [];
  let at = 0;
  for (const match of text.matchAll(INLINE)) {
    const kind = Object.keys(SPANS).find((each) => match.groups[each]);
    const inner = match.findLast((group) => group !== undefined);
    pieces.push(text.slice(at, match.index));
    if (kind === "mark") pieces.push(cite?.(Number(inner)) ?? match[0]);
    else pieces.push(h(kind, kind === "code" ? inner : inline(inner, cite)));
    at = match.index + match[0].length;
  }
  return [...pieces, text.slice(at)];
}

export const markdown = (text, cite) => h(".prose", blocksOf(text.split(/\r?\n/), cite));

function blocksOf(lines, cite) {
  const spans = (line) => inline(line, cite);
  const takeWhile = (test) => {
    const end = lines.findIndex((line) => !test(line));
    return lines.splice(0, end < 0 ? lines.length : end);
  };
  const blocks = [];
  while (lines.length) {
    const line = lines.shift();
    const [fence, title] = [line.match(FENCE), line.match(HEADING)];
    if (fence) {
      blocks.push(h("pre", takeWhile((next) => !next.trim().startsWith(fence[1])).join("\n")));
      lines.shift();
    } else if (title) {
      // The view has the page's only h1.
      blocks.push(h(`h${Math.max(2, title[1].length)}`, spans(title[2])));
    } else if (RULE.test(line)) {
      blocks.push(h("hr"));
    } else if (QUOTE.test(line)) {
      const quoted = [line, ...takeWhile((next) => QUOTE.test(next))];
      const unquoted = quoted.map((each) => each.replace(QUOTE, ""));
      blocks.push(h("blockquote", blocksOf(unquoted, cite)));
    } else if (ITEM.test(line)) {
      const goesOn = (next) =>
        (ITEM.test(next) || /^ +\S/.test(next)) && ![FENCE, QUOTE, RULE].some((x) => x.test(next));
      blocks.push(list([line, ...takeWhile(goesOn)], spans));
    } else if (line.startsWith("|") && TABLE_RULE.test(lines[0] ?? "")) {
      const [, ...rows] = takeWhile((next) => next.startsWith("|"));
      const row = (text) => cells(text).map(spans);
      blocks.push(table(row(line), rows.map(row)));
    } else if (line.trim()) {
      const goesOn = (next) => next.trim() && !BLOCKS.some((x) => x.test(next));
      blocks.push(h("p", spans([line, ...takeWhile(goesOn)].join("\n"))));
    }
  }
  return blocks;
}

function list(lines, spans) {
  const open = [];
  for (const line of lines) {
    const [, indent, marker, text] = line.match(ITEM) ?? [];
    if (!marker) {
      open.at(-1).element.lastChild.append(" ", ...spans(line.trim()));
      continue;
    }
    while (open.length > 1 && indent.length < open.at(-1).depth) open.pop();
    if (!open.length || indent.length > open.at(-1).depth) {
      const element = /\d/.test(marker) ? h("ol", { start: parseInt(marker) }) : h("ul");
      open.at(-1)?.element.lastChild.append(element);
      open.push({ element, depth: indent.length });
    }
    open.at(-1).element.append(h("li", spans(text)));
  }
  return open[0].element;
}

const cells = (line) =>
  line
    .trim()
    .replace(/^\||\|$/g, "")
    .split(/(?<!\\)\|/)
    .map((cell) => cell.trim().replaceAll("\\|", "|"));
