// A recipe's parameters as form fields.

import { h } from "./dom.js";
import { field, option, select, typedJson } from "./parts.js";

const INPUT_TYPES = { date: "date", integer: "number" };

export const parameterFields = (params, choices) =>
  params.map(({ name, type, required, description }) => {
    const props = { name: `params.${name}`, required };
    const rows = Object.hasOwn(choices.params, name) ? choices.params[name] : [];
    const control = rows.length ? rowMenu(props, type, rows) : plainControl(props, type);
    return field(required ? name : `${name} (optional)`, control, description);
  });

const plainControl = (props, type) =>
  type === "boolean"
    ? select(props, { "": "", true: "true", false: "false" })
    : h("input", { ...props, type: INPUT_TYPES[type], placeholder: type, spellcheck: "false" });

/**
 * A menu of rows, with an option to type another value. The rows' table is only a guess from the
 * parameter's name.
 */
function rowMenu(props, type, rows) {
  const other = option(["", "Another value…"]);
  const options = rows.map(({ id, name }) => option([id, name ?? id]));
  const menu = h("select", props, option(["", ""]), options, other);
  menu.addEventListener("change", () => {
    if (!other.selected) return;
    const input = plainControl(props, type);
    menu.replaceWith(input);
    input.focus();
  });
  return menu;
}

/**
 * The parameters' values, as text for the database to cast. For `jsonb`, text that looks like JSON
 * is parsed, and any other is a string.
 */
export function parameterValues(params, fields) {
  const given = params.filter(({ name }) => fields[`params.${name}`]);
  return Object.fromEntries(
    given.map(({ name, type }) => {
      const text = fields[`params.${name}`];
      const isJson = type === "jsonb" && /^\s*([[{"]|(-?[\d.]+|true|false|null)\s*$)/.test(text);
      return [name, isJson ? typedJson(name, text) : text];
    }),
  );
}
