// What is shown about a passage beside its text: its name, its thread and its row's values.

import { h } from "./dom.js";
import { marker } from "./lines.js";

export const lineRange = ({ startLine, endLine }) =>
  startLine === endLine ? `${startLine}` : `${startLine}–${endLine}`;

/** "Row " if the path is only the row's key, as it is for a table with no title column. */
const prefixOf = ({ path, sourceId }) => (path === sourceId ? "Row " : "");

export const documentName = (document) => prefixOf(document) + document.path;

const linesOf = (passage) => (passage.endLine > 1 ? `:${lineRange(passage)}` : "");

export const placeName = (passage) => documentName(passage) + linesOf(passage);

/** `placeName` as elements. A narrow screen may break the path after a slash. */
export const place = (passage) => [
  prefixOf(passage) ? h("span", prefixOf(passage)) : null,
  h("bdi", breakable(passage.path, passage.pathHighlights)),
  linesOf(passage) ? h("span", linesOf(passage)) : null,
];

export function breakable(path, highlights) {
  const mark = marker(highlights);
  return path.split(/(?<=\/)/).map((part) => [mark(part), h("wbr")]);
}

/** The paths that a typed name may mean: itself, and then itself without what `place` adds. */
export function pathsNamedBy(typed) {
  const name = typed.trim();
  const bare = name.replace(/:\d+([–-]\d+)?$/, "");
  return [...new Set([name, bare, bare.replace(/^Row +/, "")])].filter(Boolean);
}

/** Formats a date and time in UTC. Midnight is left out, since a date column has no time. */
export const moment = (date) =>
  new Date(date)
    .toISOString()
    .replace(/T(\d\d:\d\d).*/, " $1 UTC")
    .replace(" 00:00 UTC", "");

export const byline = ({ speaker, date }) =>
  h(
    ".details.byline",
    [speaker, date && moment(date)].filter(Boolean).map((fact) => h("bdi", fact)),
  );

export const neighbour = (message) =>
  h(".neighbour", byline(message), h("p", { dir: "auto" }, message.text.trim()));

/** The row's selected columns, as JSON so that null, "null" and an empty string differ. */
export const rowValues = ({ row }) =>
  Object.keys(row ?? {}).length > 0 &&
  h(
    "dl.values",
    Object.entries(row).map(([column, value]) =>
      h("", h("dt", column), h("dd", h("bdi", JSON.stringify(value)))),
    ),
  );
