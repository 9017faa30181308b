// The search's filters, and the request that they make.

import { ApiError } from "../api.js";
import { fill, h } from "../dom.js";
import { field, select } from "../parts.js";
import { columnChips, filterPanel, refill, tableFields, tableRequest, text } from "./tables.js";

const ENTITIES = { module: "Module", class: "Class", function: "Function", method: "Method" };
const MODES = { hybrid: "Hybrid", keyword: "Keyword", vector: "Vector" };

const date = (name) => h("input", { name, type: "date" });

/** `offer(choices)` fills the menus. `changed` is called on a choice, but not on typing. */
export function searchFilters({ collection }, changed) {
  const sourceType = select({ name: "sourceType" }, { "": "Any" });
  const chips = h(".chips", { role: "group", "aria-label": "The table's columns" });
  const table = tableFields((columns) =>
    fill(chips, columnChips(columns, table.shown, "Show or hide this column", changed)),
  );

  function offer(choices) {
    table.offer(choices);
    refill(sourceType, choices.sourceTypes);
  }

  const own =
    collection === "code"
      ? [
          field("Path", text("path", "src/**/*.ts")),
          field("Language", text("language", "Any")),
          field("Defines", select({ name: "entityType" }, { "": "Anything", ...ENTITIES })),
        ]
      : [
          field("Title", text("path", "*.pdf")),
          field("Source type", sourceType),
          field("From", date("dateFrom")),
          field("To", date("dateTo")),
          field("Prefer", select({ name: "preferRecent" }, { "": "Best", yes: "Recent" })),
        ];
  const ranking = h(
    ".fields",
    own,
    field("Mode", select({ name: "mode" }, MODES)),
    field("Limit", select({ name: "limit" }, { 10: 10, 25: 25, 50: 50 })),
  );
  const rows = h(
    ".fields.rows",
    table.fields,
    field("Hits", select({ name: "groupBy" }, { "": "Every passage", row: "One for each row" })),
  );
  return { ...filterPanel(changed, ranking, rows, chips), offer };
}

/** The fields of `/search`, from those of the form. */
export function searchRequest({ table, limit, preferRecent, ...fields }) {
  if (fields.dateFrom > fields.dateTo) {
    const message = "The From date is after the To date.";
    throw new ApiError({ code: "invalid_request", message, hint: "Swap them, or clear one." });
  }
  return {
    ...fields,
    ...tableRequest({ table, ...fields }),
    limit: Number(limit),
    preferRecent: Boolean(preferRecent),
  };
}
