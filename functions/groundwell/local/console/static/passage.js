// A hit, a citation or a recipe's passage, as a card that opens its source.

import { fill, h } from "./dom.js";
import { byline, moment, neighbour, place, rowValues } from "./facts.js";
import { isCode, numberedLines } from "./lines.js";
import { button, counted } from "./parts.js";
import { openSource } from "./views/source.js";

const LINES_SHOWN = 9;

export const sourceLink = (scope, hit) =>
  h("button.place", { type: "button", onclick: () => openSource(scope, hit) }, place(hit));

export function passageCard(scope, hit, { label, action } = {}) {
  const lines = numberedLines({ ...hit, text: hit.text.trimEnd() });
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
      h(".title", sourceLink(scope, hit), h(".details", details(scope, hit))),
      action,
    ),
    hit.before?.map(neighbour),
    isInThread(hit) && byline(hit),
    hit.tableHeader ? h("p.columns", hit.tableHeader) : null,
    fill(body, isLong ? densest(lines) : lines),
    isLong && more,
    hit.after?.map(neighbour),
    rowValues(hit),
  );
}

/** A hit's table and scope, where the view covers several scopes. */
export const origin = (scope, hit) =>
  scope.isAll ? [hit.source, hit.scope !== null && `in ${scope.nameOf(hit.scope)}`] : [];

const details = (scope, hit) =>
  [
    hit.page && `page ${hit.page}`,
    !isInThread(hit) && hit.speaker,
    hit.time !== null && clock(hit.time),
    !isInThread(hit) && hit.date && moment(hit.date),
    hit.heading,
    hit.sourceType,
    ...origin(scope, hit),
    hit.duplicates.length && `also in ${hit.duplicates.map(({ path }) => path).join(", ")}`,
  ]
    .filter(Boolean)
    .map((fact) => h("bdi", fact));

const clock = (seconds) =>
  [seconds / 3600, (seconds / 60) % 60, seconds % 60]
    .map((part) => `${Math.floor(part)}`.padStart(2, "0"))
    .join(":");

const isInThread = ({ before, after }) => Boolean(before?.length || after?.length);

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
