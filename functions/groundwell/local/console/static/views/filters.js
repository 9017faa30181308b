// The search's filters, and the request that they make.

import { ApiError } from "../api.js";
import { fill, h } from "../dom.js";
import { choose, field, option, select, typedJson } from "../parts.js";

const ENTITIES = { module: "Module", class: "Class", function: "Function", method: "Method" };
const MODES = { hybrid: "Hybrid", keyword: "Keyword", vector: "Vector" };

const text = (name, placeholder) => h("input", { name, placeholder, spellcheck: "false" });
const date = (name) => h("input", { name, type: "date" });
const namesIn = (list) =>
  list
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);

/** `offer(choices)` fills the menus. `changed` is called on a choice, but not on typing. */
export function searchFilters({ collection }, changed) {
  const table = select({ name: "table", onchange: () => offerColumns() }, { "": "Any" });
  const sourceType = select({ name: "sourceType" }, { "": "Any" });
  const columns = text("select", "status, companies.name");
  const chips = h(".chips", { role: "group", "aria-label": "The table's columns" });
  let tables = [];

  function offer(choices) {
    tables = choices.tables;
    const refill = (menu, names) => {
      const chosen = menu.value;
      const options = names.map((name) => option([name, name]));
      choose(fill(menu, option(["", "Any"]), options), chosen);
    };
    const tableNames = tables.map(({ name }) => name);
    refill(table, tableNames);
    refill(sourceType, choices.sourceTypes);
    offerColumns();
  }

  function offerColumns() {
    fill(chips, tables.find(({ name }) => name === table.value)?.columns.map(chip));
  }

  function chip({ name, type }) {
    const onclick = () => {
      const shown = new Set(namesIn(columns.value));
      if (!shown.delete(name)) shown.add(name);
      columns.value = [...shown].join(", ");
      changed();
    };
    const title = "Show or hide this column";
    return h("button", { type: "button", title, onclick }, name, h("small", type));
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
    field("Table", table),
    field("Where", text("where", '{"amount": {"gt": 500}}')),
    field("Show columns", columns),
    field("Hits", select({ name: "groupBy" }, { "": "Every passage", row: "One for each row" })),
  );
  const onchange = ({ target }) => target.type !== "text" && changed();
  // On a phone, the filters would push the hits off the screen.
  const open = !matchMedia("(max-width: 760px)").matches;
  const summary = h("summary");
  const body = h(".outlet", { onchange }, ranking, rows, chips);

  function countActive() {
    const isActive = (control) => (control.options ? control.selectedIndex > 0 : control.value);
    const count = [...body.querySelectorAll("[name]")].filter(isActive).length;
    fill(summary, count ? `Filters (${count} set)` : "Filters");
  }

  countActive();
  return { element: h("details.filters", { open }, summary, body), offer, countActive };
}

/** The fields of `/search`, from those of the form. */
export function searchRequest({ table, where, select: columns, limit, preferRecent, ...fields }) {
  if (fields.dateFrom > fields.dateTo) {
    const message = "The From date is after the To date.";
    throw new ApiError({ code: "invalid_request", message, hint: "Swap them, or clear one." });
  }
  return {
    ...fields,
    sources: table && [table],
    where: where && typedJson("Where", where),
    select: columns && namesIn(columns),
    limit: Number(limit),
    preferRecent: Boolean(preferRecent),
  };
}
