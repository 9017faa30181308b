// The frame and the router. An address is `#/KIND/ID/VIEW?FIELDS`; any other shows the picker.

import { hasKey, isServiceRole, takeKeyFromLink } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { health, watchStatus } from "./live.js";
import { empty, failure, loading } from "./parts.js";
import { findScope, KINDS } from "./scopes.js";
import { blueprintView } from "./views/blueprint.js";
import { chatView } from "./views/chat.js";
import { identityControls } from "./views/identity.js";
import { pickerView } from "./views/picker.js";
import { recipesView } from "./views/recipes.js";
import { rowsView } from "./views/rows.js";
import { searchView } from "./views/search.js";
import { closeSource } from "./views/source.js";
import { statusView } from "./views/status.js";

// A view is `({ scope, signal }) => { element, shown? }`. It lasts while its scope is open, and
// `shown` gets the address's fields.
const VIEWS = {
  search: { title: "Search", create: searchView },
  rows: { title: "Rows", create: rowsView },
  chat: { title: "Chat", create: chatView },
  blueprint: { title: "Blueprint", create: blueprintView },
  recipes: { title: "Recipes", create: recipesView },
  status: { title: "Index", create: statusView },
};
const THEME = "groundwell.theme";

const nav = h("nav", { "aria-label": "Views" });
const main = h("main", { tabindex: -1 });
// A change of user closes the workspace, so that the previous user's results leave the page.
const viewer = identityControls(() => {
  closeWorkspace();
  route();
});
let workspace;
let latestRouting = 0;

async function route() {
  const routing = ++latestRouting;
  const isNewKey = takeKeyFromLink();
  const [address, fields] = location.hash.split(/\?(.*)/);
  const [, kind, id, name] = address.split("/");
  closeSource();
  if (isNewKey || workspace?.scope.link(name) !== address) closeWorkspace();
  viewer.button.hidden = !hasKey();
  if (!hasKey()) return show("Locked", { element: locked() });
  if (!Object.hasOwn(KINDS, kind)) return show("Projects and contracts", pickerView());
  try {
    if (!workspace) {
      fill(main, loading("Opening…"));
      const scope = await findScope(kind, id);
      if (routing !== latestRouting) return;
      if (!scope) return show("Not found", { element: gone(kind) });
      workspace = openWorkspace(scope);
    }
    workspace.visit(workspace.scope.views.includes(name) ? name : "search", fields);
  } catch (error) {
    if (routing === latestRouting) fill(main, failure(error, route));
  }
}

function closeWorkspace() {
  workspace?.close();
  workspace = undefined;
  fill(nav);
}

function openWorkspace(found) {
  const lifetime = new AbortController();
  const scope = { ...found, live: watchStatus(found, lifetime.signal) };
  const badge = h("span.health", { role: "status" });
  scope.live.listen((latest) => {
    const { text, tone } = health(latest);
    fill(badge, h(`span.dot.${tone}`), text);
    if (latest.status?.total === 0) leaveIfGone();
  });
  const links = scope.views.map((name) =>
    h("a", { href: scope.link(name) }, icon(name), VIEWS[name].title, name === "status" && badge),
  );
  const current = h("span", h("small", scope.kind), h("bdi", scope.name));
  const title = "Choose another project or contract";
  fill(nav, h("a.switch", { href: "#/", title }, current, icon("switch")), links);

  /**
   * Leaves the scope if it was removed, which its status cannot tell from being empty. If the check
   * fails, the scope stays open.
   */
  async function leaveIfGone() {
    const isThere = await scope.exists().catch(() => true);
    if (isThere || lifetime.signal.aborted) return;
    closeWorkspace();
    route();
  }

  const views = {};
  function visit(name, fields) {
    links.forEach(
      (link, index) => (link.ariaCurrent = scope.views[index] === name ? "page" : null),
    );
    views[name] ??= VIEWS[name].create({ scope, signal: lifetime.signal });
    show(`${VIEWS[name].title} · ${scope.name}`, views[name], fields);
  }
  return { scope, visit, close: () => lifetime.abort() };
}

function show(title, view, fields) {
  document.title = `${title} · Groundwell`;
  fill(main, view.element);
  scrollTo(0, 0);
  (mainInput() ?? main).focus({ preventScroll: true });
  view.shown?.(Object.fromEntries(new URLSearchParams(fields)));
}

const mainInput = () => main.querySelector("[data-main-input]");

const locked = () =>
  empty(
    "Open the console by its link",
    "The link holds a key, which this tab does not have.",
    "Run `groundwell status` and open the whole Console link.",
  );

const gone = (kind) => [
  isServiceRole()
    ? empty(`There is no such ${kind}`, "It may have been deleted.")
    : empty(
        `This user cannot see this ${kind}`,
        "Your grants and policies hide it, or it is gone.",
      ),
  h("p.centred", h("a", { href: "#/" }, "Choose another")),
];

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  applyTheme();
}

function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey || !mainInput()) return;
  event.preventDefault();
  mainInput().focus();
});
addEventListener("hashchange", route);
applyTheme();
fill(
  document.body,
  h(
    "aside.sidebar",
    h("a.brand", { href: "#/" }, h("img", { src: "icon.svg", alt: "" }), "Groundwell"),
    nav,
    h(
      ".settings",
      viewer.button,
      h("button.quiet", { onclick: switchTheme }, icon("theme"), h("span", "Switch theme")),
    ),
  ),
  h("", viewer.banner, main),
);
route();
