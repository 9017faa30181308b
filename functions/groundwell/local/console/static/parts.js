// Pieces that several views share: forms, bars, and the loading, empty and error states.

import { fill, h } from "./dom.js";
import { inline } from "./markdown.js";

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const heading = (title, summary, ...actions) =>
  h("header.heading", h("", h("h1", title), h("p", summary)), actions);

export const field = (label, control, help) =>
  h("label.field", h("span", label), control, help ? h("small", help) : null);

export const button = (label, onclick) => h("button", { type: "button", onclick }, label);

/** `choices` maps each value to its label. */
export const select = (props, choices) =>
  h(
    "select",
    props,
    Object.entries(choices).map(([value, text]) => h("option", { value }, text)),
  );

/** `submit` gets the fields that are not blank, by name. */
export function form(selector, submit, ...children) {
  const element = h(`form${selector}`, { autocomplete: "off" }, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(Object.fromEntries([...new FormData(element)].filter(([, value]) => value.trim())));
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

export const failure = (error, retry) =>
  h(
    ".notice.failure",
    { role: "alert" },
    h("", h("strong", error.message), error.hint ? paragraph(error.hint) : null),
    retry && button("Try again", retry),
  );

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

/**
 * A place for one request's outcome. `load(text, draw)` shows `text` while `draw(signal)` runs,
 * then its elements or its error. A newer load ends the one before, so replies cannot cross.
 */
export function outlet(...initial) {
  const element = h(".outlet", initial);
  let running;
  async function load(text, draw) {
    running?.abort();
    const { signal } = (running = new AbortController());
    fill(element, loading(text));
    const drawn = await draw(signal).catch((error) => failure(error, () => load(text, draw)));
    if (!signal.aborted) fill(element, drawn);
  }
  return { element, load };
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
