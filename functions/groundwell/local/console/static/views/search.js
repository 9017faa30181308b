// Search, with hits that follow the rows as they change, and a way to ask why.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { pathsNamedBy } from "../facts.js";
import { drawnFrom, outlet } from "../outlet.js";
import {
  button,
  counted,
  empty,
  field,
  filledIn,
  form,
  heading,
  remember,
  restore,
  staleness,
} from "../parts.js";
import { passageCard } from "../passage.js";
import { searchFilters, searchRequest } from "./filters.js";
import { liveChoices } from "./tables.js";
import { explain } from "./why.js";

const EXAMPLES = {
  code: "A question, a symbol or an error message",
  knowledge: "A question, a name or a phrase",
};

export function searchView({ scope, signal }) {
  const results = outlet(
    empty(`Search this ${scope.kind}`, "Each hit opens at its lines, and can explain its rank."),
  );
  const query = h("input.large", {
    name: "query",
    type: "search",
    required: true,
    pattern: ".*\\S.*",
    "aria-label": "Query",
    placeholder: EXAMPLES[scope.collection],
    "data-main-input": true,
  });
  const refine = () => query.value && controls.requestSubmit();
  const filters = searchFilters(scope, refine);
  const controls = form(
    ".outlet",
    run,
    h(".row", query, h("button.primary.large", "Search")),
    filters.element,
  );
  const choices = liveChoices(scope, signal, filters.offer);
  let searched;

  function run(fields) {
    searched = fields;
    filters.countActive();
    remember(scope.link("search"), fields);
    results.load("Searching…", (signal) => search(scope, fields, signal));
  }

  function shown(fields) {
    choices.load();
    const wanted = fields.query ? fields : searched;
    if (!wanted) return;
    restore(controls, wanted);
    run(filledIn(controls));
  }

  scope.live.listen(results.refresh);
  const title = heading(
    "Search",
    "The passages that answer a query, from the rows as they are now.",
  );
  return { element: h("section.view", title, controls, choices.element, results.element), shown };
}

async function search(scope, fields, signal) {
  const request = { ...scope.key, ...searchRequest(fields) };
  const { hits, freshness } = await call("/search", { ...request, highlight: true }, signal);
  return [
    staleness(freshness),
    hits.length
      ? drawnFrom(hits.length, h("p.muted", { role: "status" }, counted(hits.length, "hit")))
      : empty("No hits", "Try other words or fewer filters, or ask why below."),
    hits.map((hit, index) => drawnFrom([index, hit], hitCard(scope, request, hit, index + 1))),
    drawnFrom(request, absentee(scope, request)),
  ];
}

function hitCard(scope, request, hit, place) {
  const panel = h(".aside", { hidden: true });
  const action = button("Why?", () => {
    panel.hidden = !panel.hidden;
    action.ariaExpanded = !panel.hidden;
    const { source, sourceId, start, end } = hit;
    fill(
      panel,
      !panel.hidden && explain(scope, request, [{ source, sourceId, span: [start, end] }]),
    );
  });
  action.ariaExpanded = false;
  const card = passageCard(scope, hit, { label: `${place}`, action });
  card.firstChild.after(panel);
  return card;
}

function absentee(scope, request) {
  const answer = h("");
  const path = h("input", { name: "path", required: true, placeholder: "Its path or title" });
  function submit(fields) {
    const documents = pathsNamedBy(fields.path ?? "").map((path) => ({ path }));
    fill(answer, documents.length > 0 && explain(scope, request, documents));
  }
  return form(
    ".card.padded",
    submit,
    h(".row", field(`Expected another ${scope.noun}?`, path), h("button", "Explain")),
    answer,
  );
}
