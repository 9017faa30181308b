// Search, with filters and a way to ask why.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { queryStems } from "../lines.js";
import {
  button,
  counted,
  empty,
  field,
  form,
  heading,
  outlet,
  select,
  staleness,
} from "../parts.js";
import { passageCard } from "../passage.js";
import { explain } from "./why.js";

const EXAMPLES = {
  project: "A question, a symbol or an error message",
  contract: "A question, a name or a phrase",
};

export function searchView({ scope }) {
  const results = outlet(
    empty(`Search this ${scope.kind}`, "Each hit opens at its lines, and can explain its rank."),
  );
  const query = h("input.large", {
    name: "query",
    type: "search",
    required: true,
    pattern: ".*\\S.*",
    "aria-label": "Query",
    placeholder: EXAMPLES[scope.kind],
    "data-main-input": true,
  });
  const refine = ({ target }) => target.type !== "text" && query.value && controls.requestSubmit();
  const controls = form(
    ".outlet",
    ({ limit, preferRecent, ...fields }) => {
      const request = { ...scope.key, ...fields, limit: +limit, preferRecent: !!preferRecent };
      results.load("Searching…", (signal) => search(scope, request, signal));
    },
    h(".row", query, h("button.primary.large", "Search")),
    h(".fields", { onchange: refine }, filters(scope)),
  );
  const title = heading(
    "Search",
    "The passages that answer a query, from the rows as they are now.",
  );
  return { element: h("section.view", title, controls, results.element) };
}

function filters({ kind }) {
  const text = (name, placeholder) => h("input", { name, placeholder, spellcheck: "false" });
  const date = (name) => h("input", { name, type: "date" });
  const entities = { module: "Module", class: "Class", function: "Function", method: "Method" };
  const modes = { hybrid: "Hybrid", keyword: "Keyword", vector: "Vector" };
  const own =
    kind === "project"
      ? [
          field("Path", text("path", "src/**/*.ts")),
          field("Language", text("language", "Any")),
          field("Defines", select({ name: "entityType" }, { "": "Anything", ...entities })),
        ]
      : [
          field("Title", text("path", "*.pdf")),
          field("Source type", text("sourceType", "Any")),
          field("From", date("dateFrom")),
          field("To", date("dateTo")),
          field("Prefer", select({ name: "preferRecent" }, { "": "Best", yes: "Recent" })),
        ];
  return [
    own,
    field("Mode", select({ name: "mode" }, modes)),
    field("Limit", select({ name: "limit" }, { 10: 10, 25: 25, 50: 50 })),
  ];
}

async function search(scope, request, signal) {
  const started = performance.now();
  const { hits, freshness } = await call("/search", request, signal);
  const summary = `${counted(hits.length, "hit")} in ${Math.round(performance.now() - started)} ms`;
  const stems = queryStems(request.query);
  return [
    staleness(freshness),
    hits.length
      ? h("p.muted", { role: "status" }, summary)
      : empty("No hits", "Try other words or fewer filters, or ask why below."),
    hits.map((hit, index) => hitCard(scope, request, hit, { label: `${index + 1}`, stems })),
    absentee(scope, request),
  ];
}

function hitCard(scope, request, hit, options) {
  const panel = h(".aside", { hidden: true });
  const action = button("Why?", () => {
    panel.hidden = !panel.hidden;
    action.ariaExpanded = !panel.hidden;
    const { path, source, sourceId } = hit;
    if (!panel.hidden) fill(panel, explain(request, { path, source, sourceId }));
  });
  action.ariaExpanded = false;
  const card = passageCard(scope, hit, { ...options, action });
  card.firstChild.after(panel);
  return card;
}

function absentee(scope, request) {
  const answer = h("");
  const path = h("input", { name: "path", required: true, placeholder: "Its path or title" });
  return form(
    ".card.padded",
    (document) => fill(answer, explain(request, document)),
    h(".row", field(`Expected another ${scope.noun}?`, path), h("button", "Explain")),
    answer,
  );
}
