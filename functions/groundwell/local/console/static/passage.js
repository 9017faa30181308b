// A hit, a citation or a recipe's passage, as a card that opens its source.

import { fill, h } from "./dom.js";
import { isCode, numberedLines } from "./lines.js";
import { button, counted } from "./parts.js";
import { openSource } from "./views/source.js";

const LINES_SHOWN = 9;

export const lineRange = ({ startLine, endLine }) =>
  startLine === endLine ? `${startLine}` : `${startLine}–${endLine}`;

export const sourceLink = (scope, hit, stems) =>
  h(
    "button.place",
    { type: "button", onclick: () => openSource(scope, hit, stems) },
    h("bdi", hit.path),
    h("span", `:${lineRange(hit)}`),
  );

export function passageCard(scope, hit, { label, stems, action } = {}) {
  const lines = numberedLines({ ...hit, text: hit.text.trimEnd() }, stems);
  const body = h(isCode(hit.language) ? ".lines.code" : ".lines", { tabindex: -1 });
  const more = button(`Show all ${counted(lines.length, "line")}`, () => {
    fill(body, lines).focus({ preventScroll: true });
    more.remove();
  });
  more.classList.add("more");
  const isLong = lines.length > LINES_SHOWN + 2;
  return h(
    "article.card.passage",
    h(
      "header",
      label && h("span.label", label),
      sourceLink(scope, hit, stems),
      h("bdi.details", details(hit).filter(Boolean).join(" · ")),
      action,
    ),
    hit.tableHeader ? h("p.columns", hit.tableHeader) : null,
    fill(body, isLong ? densest(lines) : lines),
    isLong && more,
  );
}

const details = (hit) => [
  hit.heading,
  hit.sourceType,
  hit.date?.slice(0, 10),
  hit.page && `page ${hit.page}`,
  hit.speaker,
  hit.time !== null && new Date(hit.time * 1000).toISOString().slice(11, 19),
  hit.duplicates.length && `also in ${hit.duplicates.map(({ path }) => path).join(", ")}`,
];

/** The earliest run of lines that holds the most distinct marked words. */
function densest(lines) {
  const words = lines.map((line) =>
    [...line.querySelectorAll("mark")].map((mark) => mark.textContent.toLowerCase()),
  );
  const found = (start) => new Set(words.slice(start, start + LINES_SHOWN).flat()).size;
  let best = 0;
  words.forEach((marks, index) => {
    const start = Math.min(Math.max(0, index - 2), lines.length - LINES_SHOWN);
    if (marks.length && found(start) > found(best)) best = start;
  });
  return lines.slice(best, best + LINES_SHOWN);
}
