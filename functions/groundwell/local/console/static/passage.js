// A hit, a citation or a recipe's passage, as a card that opens its source.

import { fill, h } from "./dom.js";
import { isCode, numberedLines } from "./lines.js";
import { button, counted } from "./parts.js";
import { openSource } from "./views/source.js";

const LINES_SHOWN = 9;

export const lineRange = ({ startLine, endLine }) =>
  startLine === endLine ? `${startLine}` : `${startLine}–${endLine}`;

export const sourceLink = (scope, hit) =>
  h(
    "button.place",
    { type: "button", onclick: () => openSource(scope, hit) },
    // A table with no title column gives the row's key as its path.
    hit.path === hit.sourceId && h("span", "Row "),
    h("bdi", hit.path),
    hit.endLine > 1 && h("span", `:${lineRange(hit)}`),
  );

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
    Object.keys(hit.row ?? {}).length > 0 && rowValues(hit.row),
  );
}

const details = (scope, hit) =>
  [
    hit.page && `page ${hit.page}`,
    !isInThread(hit) && hit.speaker,
    hit.time !== null && clock(hit.time),
    !isInThread(hit) && hit.date && moment(hit.date),
    hit.heading,
    hit.sourceType,
    scope.isAll && hit.source,
    scope.isAll && hit.scope !== null && `in ${scope.nameOf(hit.scope)}`,
    hit.duplicates.length && `also in ${hit.duplicates.map(({ path }) => path).join(", ")}`,
  ]
    .filter(Boolean)
    .map((fact) => h("bdi", fact));

const clock = (seconds) =>
  [seconds / 3600, (seconds / 60) % 60, seconds % 60]
    .map((part) => `${Math.floor(part)}`.padStart(2, "0"))
    .join(":");

/** A date column gives midnight, which is not worth showing. */
const moment = (date) =>
  new Date(date)
    .toISOString()
    .replace(/T(\d\d:\d\d).*/, " $1 UTC")
    .replace(" 00:00 UTC", "");

const isInThread = ({ before, after }) => Boolean(before?.length || after?.length);

const byline = ({ speaker, date }) =>
  h(
    ".details.byline",
    [speaker, date && moment(date)].filter(Boolean).map((fact) => h("bdi", fact)),
  );

const neighbour = (message) =>
  h(".neighbour", byline(message), h("p", { dir: "auto" }, message.text.trim()));

/** As JSON, so that null, "null" and an empty string differ. */
const rowValues = (row) =>
  h(
    "dl.values",
    Object.entries(row).map(([column, value]) =>
      h("", h("dt", column), h("dd", h("bdi", JSON.stringify(value)))),
    ),
  );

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
