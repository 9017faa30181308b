// A recipe's context, and where its budget went.

import { call } from "../api.js";
import { fill, h, table } from "../dom.js";
import { documentName } from "../facts.js";
import { drawnFrom, outlet } from "../outlet.js";
import { parameterFields, parameterValues } from "../parameters.js";
import {
  bar,
  copyButton,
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
import { passageCard } from "../passage.js";
import { choicesFor } from "../scopes.js";

export function recipesView({ scope }) {
  const body = outlet();
  const result = outlet();
  scope.live.listen(result.refresh);
  let saved = {};

  function save(fields) {
    saved = fields;
    if (body.element.isConnected) remember(scope.link("recipes"), fields);
  }

  function shown(fields) {
    if (fields.recipe) saved = fields;
    body.load("Loading the recipes…", async (signal) => {
      const { recipes } = await call("/recipes", {}, signal);
      if (!recipes.length) {
        return empty("No recipe is defined", "Define one in SQL with `groundwell.define_recipe`.");
      }
      const choices = await choicesFor(scope, signal);
      const fitting = recipes.filter(({ name }) => choices.recipes.includes(name));
      if (fitting.length) return workbench(scope, fitting, choices, { result, saved, save });
      return empty(
        `No recipe is for this ${scope.kind}`,
        "Each of them reads the records of one contract. Choose a contract that it was written for.",
      );
    });
  }

  const title = heading("Recipes", "The records and passages that one generation would be given.");
  return { element: h("section.view", title, body.element), shown };
}

function workbench(scope, recipes, choices, { result, saved, save }) {
  const needsInput = ({ params }) => params.some(({ required }) => required);
  const names = Object.fromEntries(recipes.map(({ name }) => [name, name]));
  const chooser = select({ name: "recipe", onchange: showRecipe }, names);
  const budget = h("input", { name: "budget", type: "number", min: 1 });
  const [about, parameters] = [h("p.muted"), h(".fields")];
  const chosen = () => recipes.find(({ name }) => name === chooser.value);

  function showRecipe() {
    const recipe = chosen();
    fill(about, recipe.description);
    fill(parameters, parameterFields(recipe.params, choices));
    budget.placeholder = recipe.budget;
  }

  function assemble() {
    const [recipe, fields] = [chosen(), filledIn(controls)];
    save(fields);
    result.load("Assembling…", async (signal) => {
      if (parameters.querySelector(":invalid")) {
        return empty("This recipe needs parameters", "Fill them in to assemble it.");
      }
      const request = {
        // Send `scopes`, since unlike `contractId` it also suits a recipe whose records have no
        // scope.
        ...(scope.isAll ? scope.key : { scopes: [scope.id] }),
        recipe: recipe.name,
        params: parameterValues(recipe.params, fields),
        query: fields.query,
        budget: fields.budget && Number(fields.budget),
        format: fields.format,
      };
      try {
        const reply = await call("", request, signal);
        return drawnFrom(reply, h(".outlet", preview(scope, reply)));
      } catch (error) {
        if (error.code !== "not_found") throw error;
        return empty(`This recipe has no records for this ${scope.kind}`, error.message);
      }
    });
  }

  const controls = form(
    ".card.padded",
    assemble,
    h(
      ".fields",
      field("Recipe", chooser),
      field("Budget in tokens", budget),
      field("Format", select({ name: "format" }, { json: "JSON", markdown: "Markdown" })),
      field("Also search for", h("input", { name: "query", placeholder: "Optional" })),
    ),
    parameters,
    h(".row", about, h("button.primary", "Assemble")),
  );
  const wanted = recipes.find(({ name }) => name === saved.recipe);
  const { name: recipe } = wanted ?? recipes.find((each) => !needsInput(each)) ?? recipes[0];
  chooser.value = recipe;
  showRecipe();
  restore(controls, wanted ? saved : { recipe });
  controls.addEventListener("change", assemble);
  assemble();
  return [controls, result.element];
}

function preview(scope, { manifest, freshness, text, ...payload }) {
  const { relevantContext: passages } = payload;
  const whole = text ?? JSON.stringify(payload, null, 2);
  const cut = ({ name: path, sourceId, section, topic, tokens, reason }) => [
    h("bdi", [documentName({ path, sourceId }), section].filter(Boolean).join(" › ")),
    topic ?? "record",
    number(tokens),
    reason,
  ];
  const card = (passage) => passageCard(scope, passage, { label: passage.topic });
  const cuts = table(["Left out", "From", "Tokens", "Reason"], manifest.dropped.map(cut));
  return [
    staleness(freshness),
    spending(manifest, text ?? JSON.stringify(payload)),
    manifest.dropped.length > 0 && section(counted(manifest.dropped.length, "cut"), cuts),
    section("The whole payload", h("pre", whole)),
    h("h2", counted(passages.length, "passage")),
    passages.map(card),
  ];
}

const section = (title, body) => h("details.card", h("summary", title), body);

function spending({ budget, tokens, included, missing }, payload) {
  const groups = (kind, by) => [
    ...Map.groupBy(
      included.filter((x) => x.kind === kind),
      by,
    ),
  ];
  const sum = (entries) => entries.reduce((total, entry) => total + entry.tokens, 0);
  const records = groups("record", ({ name }) => name).map(([label, entries], index) => ({
    label,
    value: sum(entries),
    tone: `record-${index % 3}`,
    remark: entries[0].reason ? "shortened" : "",
  }));
  const topics = groups("passage", ({ topic }) => topic).map(([label, entries], index) => ({
    label,
    value: sum(entries),
    tone: `series-${index % 12}`,
    remark: counted(entries.length, "passage"),
  }));
  const item = ({ label, value, tone, remark }) =>
    h("li", h(`span.dot.${tone}`), h("bdi", label), h("small", remark), h("b", number(value)));
  const absent = missing.map((label) => ({ label, value: 0, tone: "skipped", remark: "missing" }));
  const present = records.filter(({ label }) => !missing.includes(label));
  const used = `${number(tokens)} of ${number(budget)} tokens`;
  return h(
    ".card.padded",
    h(".row", h("h2", used), copyButton("Copy", payload)),
    // Entries are measured one by one, so they may add up to a little more than the whole.
    bar(used, Math.max(budget, sum(included)), [...records, ...topics]),
    h(
      ".spending",
      h("", h("h3", "Records"), h("ul", [...present, ...absent].map(item))),
      h("", h("h3", "Topics"), h("ul", topics.map(item))),
    ),
  );
}
