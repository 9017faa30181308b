// Pieces that several views share: forms, bars, and the loading, empty and error states.

import { ApiError, parseJson } from "./api.js";
import { fill, h } from "./dom.js";
import { inline } from "./markdown.js";
import { inPageTerms } from "./wording.js";

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const heading = (title, summary, ...actions) =>
  h("header.heading", h("", h("h1", title), h("p", summary)), actions);

export const field = (label, control, help) =>
  h("label.field", h("span", label), control, help ? h("small", help) : null);

export const button = (label, onclick) => h("button", { type: "button", onclick }, label);

/** `choices` maps each value to its label. */
export const select = (props, choices) => h("select", props, Object.entries(choices).map(option));

export const option = ([value, text]) => h("option", { value }, text);

/** Chooses `value`, which is added to the options if they lack it. */
export function choose(menu, value) {
  if (![...menu.options].some((each) => each.value === value)) menu.append(option([value, value]));
  menu.value = value;
}

/** Sets the form's controls to `fields`, as `filledIn` gave them, and resets the others. */
export function restore(form, fields) {
  form.reset();
  for (const control of form.querySelectorAll("[name]")) {
    if (!Object.hasOwn(fields, control.name)) continue;
    if (control.options) choose(control, fields[control.name]);
    else control.value = fields[control.name];
  }
}

/** Puts a view's fields in the address, so that they survive a reload and a change of user. */
export const remember = (link, fields) =>
  history.replaceState(null, "", `${link}?${new URLSearchParams(fields)}`);

/** The JSON that was typed into the field `name`. */
export function typedJson(name, text) {
  try {
    return parseJson(text);
  } catch {
    const hint = "Put names and strings in double quotes, and check the commas.";
    throw new ApiError({ code: "invalid_request", message: `${name} is not valid JSON.`, hint });
  }
}

/** The fields that are not blank, by name. */
export const filledIn = (form) =>
  Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));

export function form(selector, submit, ...children) {
  const element = h(`form${selector}`, { autocomplete: "off" }, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(filledIn(element));
  });
  return element;
}

/** Each segment is `{ label, value, tone }`; what they leave of `total` stays empty. */
export function bar(label, total, segments) {
  const drawn = segments
    .filter(({ value }) => value > 0)
    .map(({ label, value, tone }) => {
      const segment = h(`span.${tone}`, { title: `${label}: ${number(value)}` });
      segment.style.width = `${(100 * value) / total}%`;
      return segment;
    });
  return h(".bar", { role: "img", "aria-label": label }, drawn);
}

export const loading = (text) => h("p.loading", { role: "status" }, h("span.spinner"), text);

export const empty = (title, ...text) => h(".empty", h("h2", title), text.map(paragraph));

export const notice = (text) => h(".notice", { role: "status" }, paragraph(text));

export function failure(error, retry) {
  const hint = inPageTerms(error.hint ?? "");
  return h(
    ".notice.failure",
    { role: "alert" },
    h("", h("strong", inPageTerms(error.message)), hint ? paragraph(hint) : null),
    retry && !["invalid_request", "PT400"].includes(error.code) && button("Try again", retry),
  );
}

const paragraph = (text) => h("p", inline(text));

/** Says what a reply may lack, or nothing if it is fresh. */
export function staleness({ fresh, pending, unembedded, failed, degraded }) {
  const gaps = [
    pending && `${counted(pending, "document")} not indexed yet`,
    failed && `${counted(failed, "document")} failed`,
    unembedded && `${counted(unembedded, "chunk")} with no vector yet`,
    degraded,
  ];
  return fresh ? null : notice(`This may be incomplete: ${gaps.filter(Boolean).join("; ")}`);
}

export function copyButton(label, text) {
  const element = button(label, async () => {
    const copied = navigator.clipboard.writeText(text);
    fill(
      element,
      await copied.then(
        () => "Copied",
        () => "The browser refused",
      ),
    );
    setTimeout(() => fill(element, label), 1500);
  });
  return element;
}
