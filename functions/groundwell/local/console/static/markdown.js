// The Markdown that models and the blueprint write, as elements. Links, images and HTML stay
// text: an answer can be swayed by what it read, and must not send the reader anywhere.

import { h, table } from "./dom.js";

const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/;
const HEADING = /^(#{1,6}) +(.*)/;
const ITEM = /^( *)([-*+]|\d{1,9}[.)]) +(.*)/;
const TABLE_RULE = /^\|[ :|-]+\|\s*$/;
const INLINE = /(`[^`\n]+`|\*\*[^*\s][^*\n]*\*\*|\[\d+\])/;

/** `cite(number)` may give an element to stand for the mark `[number]`. */
export function inline(text, cite) {
  return text.split(INLINE).map((piece, index) => {
    if (index % 2 === 0) return piece;
    if (piece.startsWith("`")) return h("code", piece.slice(1, -1));
    if (piece.startsWith("*")) return h("strong", inline(piece.slice(2, -2), cite));
    return cite?.(Number(piece.slice(1, -1))) ?? piece;
  });
}

export function markdown(text, cite) {
  const lines = text.split(/\r?\n/);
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
    } else if (ITEM.test(line)) {
      const goesOn = (next) => ITEM.test(next) || (/^ +\S/.test(next) && !FENCE.test(next));
      blocks.push(list([line, ...takeWhile(goesOn)], spans));
    } else if (line.startsWith("|") && TABLE_RULE.test(lines[0] ?? "")) {
      const [, ...rows] = takeWhile((next) => next.startsWith("|"));
      const row = (text) => cells(text).map(spans);
      blocks.push(table(row(line), rows.map(row)));
    } else if (line.trim()) {
      const goesOn = (next) => next.trim() && ![FENCE, HEADING, ITEM].some((x) => x.test(next));
      blocks.push(h("p", spans([line, ...takeWhile(goesOn)].join("\n"))));
    }
  }
  return h(".prose", blocks);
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
