// The fields that choose a table, its rows and its columns. Search and Rows share them.

import { fill, h } from "../dom.js";
import { choose, failure, field, option, select, typedJson } from "../parts.js";
import { choicesFor } from "../scopes.js";

export const text = (name, placeholder) => h("input", { name, placeholder, spellcheck: "false" });

export const namesIn = (list) =>
  list
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);

/** Replaces all of a menu's options but the first, and keeps its value. */
export function refill(menu, names) {
  const chosen = menu.value;
  const options = names.map((name) => option([name, name]));
  choose(fill(menu, menu.options[0], options), chosen);
}

/**
 * A button for each of a table's columns, which adds its name to the list in `input` or removes it.
 */
export const columnChips = (columns, input, title, changed) =>
  columns.map(({ name, type }) => {
    const onclick = () => {
      const listed = new Set(namesIn(input.value));
      if (!listed.delete(name)) listed.add(name);
      input.value = [...listed].join(", ");
      changed();
    };
    return h("button", { type: "button", title, onclick }, name, h("small", type));
  });

/** `showColumns(columns)` is given those of the chosen table, or none if any table will do. */
export function tableFields(showColumns) {
  const offerColumns = () =>
    showColumns(tables.find(({ name }) => name === table.value)?.columns ?? []);
  const table = select({ name: "table", onchange: offerColumns }, { "": "Any" });
  const where = text("where", '{"amount": {"gt": 500}}');
  const shown = text("select", "status, companies.name");
  let tables = [];

  function offer(choices) {
    tables = choices.tables;
    const names = tables.map(({ name }) => name);
    refill(table, names);
    offerColumns();
  }

  const fields = [field("Table", table), field("Where", where), field("Show columns", shown)];
  return { fields, where, shown, offer };
}

/** What those fields say, as `/search` and `match_rows` both take it. */
export const tableRequest = ({ table, where, select: shown }) => ({
  sources: table && [table],
  where: where && typedJson("Where", where),
  select: shown && namesIn(shown),
});

/**
 * `load()` passes the scope's choices to `offer` if they have changed. So does each change to the
 * database while `element`, which shows a failure to load them, is on the page.
 */
export function liveChoices(scope, signal, offer) {
  const element = h(".outlet");
  let offered;

  async function load() {
    try {
      const choices = await choicesFor(scope, signal);
      fill(element);
      // Refill the menus only on a change, because refilling closes an open menu.
      if (JSON.stringify(choices) !== offered) offer(choices);
      offered = JSON.stringify(choices);
    } catch (error) {
      fill(element, failure(error, load));
    }
  }

  scope.live.listen(
    ({ status }) => element.isConnected && status?.freshness.pending === 0 && load(),
  );
  return { element, load };
}

/** Folds `fields` away on a phone, where they would push the hits off the screen. */
export function filterPanel(changed, ...fields) {
  const onchange = ({ target }) => target.type !== "text" && changed();
  const open = !matchMedia("(max-width: 760px)").matches;
  const summary = h("summary");
  const body = h(".outlet", { onchange }, fields);

  function countActive() {
    const isActive = (control) => (control.options ? control.selectedIndex > 0 : control.value);
    const count = [...body.querySelectorAll("[name]")].filter(isActive).length;
    fill(summary, count ? `Filters (${count} set)` : "Filters");
  }

  countActive();
  return { element: h("details.filters", { open }, summary, body), countActive };
}
