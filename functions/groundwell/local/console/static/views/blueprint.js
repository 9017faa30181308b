// A project's blueprint: what a model is told before its first question.

import { call } from "../api.js";
import { h } from "../dom.js";
import { markdown } from "../markdown.js";
import { outlet } from "../outlet.js";
import { copyButton, field, heading, number, select, staleness } from "../parts.js";

const BUDGETS = [1000, 2000, 4000, 8000, 16000];
const USUAL_BUDGET = 8000;

export function blueprintView({ scope }) {
  const result = outlet();
  const choices = Object.fromEntries(BUDGETS.map((tokens) => [tokens, `${number(tokens)} tokens`]));
  const budget = select({ onchange: load }, choices);
  budget.value = USUAL_BUDGET;
  scope.live.listen(result.refresh);

  function load() {
    const request = { ...scope.key, budget: Number(budget.value) };
    result.load("Drawing the blueprint…", async (signal) =>
      blueprint(await call("/architecture", request, signal), request.budget),
    );
  }

  const summary = "The project as a model first sees it, drawn from the index.";
  const title = heading("Blueprint", summary, field("Budget", budget));
  return { element: h("section.view", title, result.element), shown: load };
}

function blueprint({ text, tokens, omitted, freshness }, budget) {
  const cuts = Object.entries(omitted).map(([kind, count]) => `${kind}: ${number(count)}`);
  const leftOut = cuts.length ? `Left out · ${cuts.join(" · ")}` : "Nothing left out";
  const size = `${number(tokens)} of ${number(budget)} tokens`;
  return [
    staleness(freshness),
    h(
      "article.card",
      h(
        "header",
        h(".title", h("strong", size), h("span.details", leftOut)),
        copyButton("Copy", text),
      ),
      h(".padded.blueprint", markdown(text.replace(/^# Blueprint\n/, ""))),
    ),
  ];
}
