// The facets of a `match_rows` reply. Each value is a button that filters by it.

import { h } from "../dom.js";
import { counted, number } from "../parts.js";

/**
 * Lists the facets of `columns`, in that order. A click calls `filterBy` with `where` and the
 * value's condition, or without that condition if `where` has it.
 */
export function facetList(facets, columns, where, filterBy) {
  function choice(column, { value, count }) {
    const { [column]: present, ...others } = where ?? {};
    const isChosen = JSON.stringify(condition(value)) === JSON.stringify(present);
    const onclick = () => filterBy(isChosen ? others : { ...others, [column]: condition(value) });
    const label = typeof value === "string" && value.trim() ? value : JSON.stringify(value);
    const props = { type: "button", "aria-pressed": `${isChosen}`, onclick };
    return h("button", props, h("bdi", label), h("small", number(count)));
  }

  function facet(column) {
    const { values, more, min, max, sum } = facets[column];
    const figures = Object.entries({ min, max, sum }).filter(([, x]) => (x ?? null) !== null);
    return h(
      "section.facet",
      { "aria-label": column },
      h("h2", column),
      h(
        "dl.values",
        figures.map(([name, figure]) => h("", h("dt", name), h("dd", `${figure}`))),
      ),
      values.map((each) => choice(column, each)),
      more > 0 && h("p.muted", `and ${counted(more, "other value")}`),
      values.length === 0 && h("p.muted", "No values"),
    );
  }

  return columns.length > 0 && h(".facets", columns.map(facet));
}

/**
 * The `where` condition for a facet's value. A plain value also matches an element of an array. An
 * object or a list is taken to be an element of a JSON array, since a facet counts those.
 */
function condition(value) {
  return typeof value === "object" ? { contains: [value] } : value;
}
