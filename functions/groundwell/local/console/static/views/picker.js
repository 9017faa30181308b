// Pick a project or a contract.

import { isServiceRole } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { inline } from "../markdown.js";
import { outlet } from "../outlet.js";
import { heading, number } from "../parts.js";
import { KINDS, listScopes, wholeCollection } from "../scopes.js";

const TITLES = { project: "Projects", contract: "Contracts" };
const MOST_SHOWN = 60;

export function pickerView() {
  const filter = h("input.large", {
    type: "search",
    "aria-label": "Filter by name or id",
    placeholder: "Filter by name or id",
    "data-main-input": true,
    onkeydown: (event) => event.key === "Enter" && groups.element.querySelector("a")?.click(),
  });
  const groups = outlet();
  groups.load("Loading projects and contracts…", async (signal) => {
    const kinds = Object.keys(KINDS);
    const lists = await Promise.all(kinds.map((kind) => listScopes(kind, signal)));
    const found = h(".outlet");
    const draw = () =>
      fill(
        found,
        kinds.map((kind, at) => group(kind, lists[at], filter.value)),
      );
    filter.addEventListener("input", draw);
    return draw();
  });
  const title = heading(
    "Choose a project or contract",
    "A project holds code, and a contract holds knowledge.",
  );
  return { element: h("section.view", title, filter, groups.element) };
}

function group(kind, scopes, filter) {
  const wanted = filter.trim().toLowerCase();
  const matches = [wholeCollection(kind, scopes), ...scopes].filter(
    ({ id, name }) => name.toLowerCase().includes(wanted) || id?.toLowerCase().startsWith(wanted),
  );
  const remark = () => {
    if (!scopes.length && !isServiceRole()) return `This user can see no ${kind}.`;
    if (!scopes.length) return `None yet. \`${KINDS[kind].command}\` adds one.`;
    if (!matches.length) return "None matches.";
    const more = matches.length - MOST_SHOWN;
    return more > 0 ? `And ${number(more)} more. Type to narrow the list.` : "";
  };
  return h(
    "section.outlet",
    h("h2", TITLES[kind]),
    h(".scopes", matches.slice(0, MOST_SHOWN).map(card)),
    h("p.muted", inline(remark())),
  );
}

const card = (scope) =>
  h(
    "a.card",
    { href: scope.link("search") },
    icon(scope.kind),
    h("span", h("bdi", scope.name), h("small", scope.id ?? "Every scope and table")),
  );
