// A document, opened over the current view at a passage's lines.

import { call } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { isCode, numberedLines } from "../lines.js";
import { button, number, outlet } from "../parts.js";

// A document may have a million lines, so it is read around the passage.
const MARGIN = 500;

export const closeSource = () => document.querySelector("dialog.source")?.close();

export function openSource(scope, hit, stems) {
  const { path, source, sourceId, language } = hit;
  const body = outlet();
  const extent = h("span.muted");

  async function read(startLine, endLine, target) {
    const request = { ...scope.key, source, sourceId, startLine, endLine };
    await body.load("Reading…", async (signal) => {
      const reply = await call("/source", request, signal);
      const lines = numberedLines({ ...reply, language }, stems);
      const passage = [...reply.text]
        .slice(hit.start - reply.start, hit.end - reply.start)
        .join("");
      // Once the row has changed, the same numbers may mean other lines.
      const hasChanged = passage !== hit.text;
      const cited = lines.slice(hit.startLine - reply.startLine, hit.endLine - reply.startLine + 1);
      if (!hasChanged) for (const line of cited) line.classList.add("cited");
      const range = `Lines ${number(hit.startLine)}–${number(hit.endLine)}`;
      const changed = "It has changed since this passage was found.";
      fill(extent, hasChanged ? changed : `${range} of ${number(reply.totalLines)}`);
      const earlier = () => read(Math.max(1, startLine - MARGIN), endLine, startLine);
      const later = () => read(startLine, endLine + MARGIN, endLine);
      return [
        startLine > 1 && button("Earlier lines", earlier),
        h(isCode(language) ? ".lines.code" : ".lines", lines),
        endLine < reply.totalLines && button("Later lines", later),
      ];
    });
    body.element.querySelector(`[data-line="${target}"]`)?.scrollIntoView();
    body.element.focus({ preventScroll: true });
  }

  const close = h("button.quiet", { "aria-label": "Close", onclick: closeSource }, icon("close"));
  const dialog = h(
    "dialog.source",
    {
      "aria-label": path,
      onclose: () => dialog.remove(),
      onmousedown: ({ target }) => target === dialog && dialog.close(),
    },
    h("header", h("h2", h("bdi.path", path)), extent, close),
    body.element,
  );
  body.element.tabIndex = 0;
  document.body.append(dialog);
  dialog.showModal();
  read(Math.max(1, hit.startLine - MARGIN), hit.endLine + MARGIN, hit.startLine);
}
