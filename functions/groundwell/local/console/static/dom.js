// Builds elements. A string always becomes a text node, so users' text is never parsed as HTML.

/** `h("p.note", { title }, "text", child)`. A prop such as `onclick` is a listener. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  const props = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (isSet(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces the children. Arrays are flattened; null, undefined and false are left out. */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity).filter(isSet)) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

const isSet = (value) => value !== null && value !== undefined && value !== false;

/** Each cell carries its column's name, which a phone shows in place of the table's head. */
export function table(columns, rows) {
  const heads = columns.map((column) => h("th", column));
  const cell = (value, at) => h("td", { "data-column": heads[at]?.textContent }, value);
  const body = h(
    "tbody",
    rows.map((row) => h("tr", row.map(cell))),
  );
  return h(".table", h("table", h("thead", h("tr", heads)), body));
}

const ICONS = {
  search: "M7 12A5 5 0 1 0 7 2a5 5 0 0 0 0 10ZM14 14l-3.4-3.4",
  rows: "M2 3h12v10H2ZM2 6.5h12M2 9.75h12M6 3v10",
  chat: "M2 3h12v8H7l-3 3v-3H2Z",
  blueprint: "M6 2h4v4H6ZM2 10h4v4H2ZM10 10h4v4h-4ZM8 6v2M4 10V8h8v2",
  recipes: "M8 2l6 3-6 3-6-3ZM2 8l6 3 6-3M2 11l6 3 6-3",
  status: "M1.5 8h3l2-5 3 10 2-5h3",
  project: "M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5",
  contract: "M3.5 2h6l3 3v9h-9ZM6 8h4M6 11h4",
  switch: "M5 6l3-3 3 3M5 10l3 3 3-3",
  theme: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12ZM8 2v12M8 6l3-3M8 10l5-5M8 13.5l6-6",
  collection: "M2.5 4c0-2.7 11-2.7 11 0s-11 2.7-11 0v8c0 2.7 11 2.7 11 0V4M2.5 8c0 2.7 11 2.7 11 0",
  user: "M8 8a3 3 0 1 0 0-6 3 3 0 0 0 0 6ZM2.5 14c0-5 11-5 11 0",
  close: "M4 4l8 8M12 4l-8 8",
};

export function icon(name) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [create("svg"), create("path")];
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}
