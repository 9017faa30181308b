// A search page over `match_rows`: rows as you type, with a total, facets and sorting.

import { rpc } from "../api.js";
import { fill, h } from "../dom.js";
import { rowValues } from "../facts.js";
import { marked } from "../lines.js";
import { drawnFrom, outlet } from "../outlet.js";
import {
  button,
  counted,
  empty,
  field,
  filledIn,
  form,
  heading,
  number,
  remember,
  restore,
  select,
  staleness,
} from "../parts.js";
import { origin, sourceLink } from "../passage.js";
import { facetList } from "./facets.js";
import {
  columnChips,
  filterPanel,
  liveChoices,
  namesIn,
  refill,
  tableFields,
  tableRequest,
  text,
} from "./tables.js";

const PAGE = 10;
const FACET_VALUES = 10;
// By default, `match_rows` refuses a larger offset.
const LAST_OFFSET = 1000;

export function rowsView({ scope, signal }) {
  const results = outlet();
  const changed = () => controls.requestSubmit();
  const query = h("input.large", {
    name: "query",
    type: "search",
    "aria-label": "Query",
    placeholder: "Words that a row holds",
    "data-main-input": true,
    oninput: changed,
  });
  const sort = select({ name: "sort" }, { "": "Relevance" });
  const facets = text("facets", "status, price");
  const chips = h(".chips", { role: "group", "aria-label": "The table's columns" });
  const table = tableFields((columns) => {
    const names = columns.map(({ name }) => name);
    refill(sort, names);
    fill(chips, columnChips(columns, facets, "Count this column, or stop", changed));
  });
  const order = h(
    ".fields.rows",
    field("Sort by", sort),
    field("Order", select({ name: "descending" }, { "": "Ascending", yes: "Descending" })),
    field("Facets", facets),
  );
  const filters = filterPanel(changed, h(".fields.rows", table.fields), order, chips);
  const controls = form(
    ".outlet",
    run,
    h(".row", query, h("button.primary.large", "Search")),
    filters.element,
  );
  let searched = {};
  const choices = liveChoices(scope, signal, table.offer);

  /** Runs a search. The form has no `offset`, so a change to it returns to the first page. */
  function run(fields) {
    searched = fields;
    filters.countActive();
    remember(scope.link("rows"), fields);
    results.replace("Searching…", (signal) => draw(fields, signal));
  }

  async function draw(fields, signal) {
    const options = optionsOf(scope, fields);
    const reply = await rpc("match_rows", { p_query: fields.query, p_options: options }, signal);
    const { hits, total, total_is_exact: isExact } = reply;
    const { offset, where } = options;
    const turnTo = (label, start) => button(label, () => run({ ...fields, offset: start }));
    const list = h(
      ".outlet",
      hits.map((hit, index) => rowCard(scope, hit, offset + index + 1)),
      hits.length === 0 && empty("No rows", "Try other words or fewer filters."),
      h(
        ".fields",
        offset > 0 && turnTo("Previous", Math.max(0, offset - PAGE)),
        offset + PAGE < total && offset < LAST_OFFSET && turnTo("Next", offset + PAGE),
      ),
    );
    const shown = total > hits.length && hits.length > 0;
    const summary = [
      shown && `${number(offset + 1)}–${number(offset + hits.length)} of `,
      !isExact && (shown ? "at least " : "At least "),
      counted(total, "row"),
    ];
    const counts = facetList(reply.facets, options.facets, where, filterBy);
    return [
      staleness(reply.freshness),
      h("p.muted", { role: "status" }, summary),
      drawnFrom([options, reply], h(".faceted", counts, list)),
    ];
  }

  function filterBy(where) {
    table.where.value = Object.keys(where).length ? JSON.stringify(where) : "";
    changed();
  }

  function shown(fields) {
    const wanted = Object.keys(fields).length ? fields : searched;
    restore(controls, wanted);
    choices.load();
    run({ ...filledIn(controls), ...(wanted.offset && { offset: wanted.offset }) });
  }

  scope.live.listen(results.refresh);
  const title = heading(
    "Rows",
    "A search page: every row that holds the words, counted and sorted.",
  );
  return { element: h("section.view", title, controls, choices.element, results.element), shown };
}

/** The options of `match_rows`, from the fields of the form. */
function optionsOf(scope, fields) {
  const rows = tableRequest(fields);
  const { sort, descending, facets = "" } = fields;
  return {
    ...rows,
    scopes: scope.isAll ? "all" : [scope.id],
    // The column that orders the rows is always shown.
    select: sort ? [...new Set([...(rows.select ?? []), sort])] : rows.select,
    order_by: sort && [{ column: sort, descending: Boolean(descending) }],
    facets: [...new Set(namesIn(facets))],
    facet_limit: FACET_VALUES,
    limit: PAGE,
    offset: Number(fields.offset) || 0,
  };
}

function rowCard(scope, hit, place) {
  // A snippet is not a slice of the document, so the document opens at its start.
  const document = {
    ...{ source: hit.source, sourceId: hit.source_id, scope: hit.scope, row: hit.row },
    ...{ path: hit.title, pathHighlights: hit.title_highlights },
    ...{ start: 0, end: 0, startLine: 1, endLine: 1 },
  };
  const details = origin(scope, hit).map((fact) => fact && h("bdi", fact));
  return h(
    "article.card.passage",
    h(
      "header",
      h("span.label", `${place}`),
      h(".title", sourceLink(scope, document), h(".details", details)),
    ),
    hit.snippet ? h("p.snippet", { dir: "auto" }, marked(hit.snippet, hit.highlights)) : null,
    rowValues(hit),
  );
}
