// A document, opened over the current view at a passage's lines.

import { call } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { byline, documentName, neighbour, rowValues } from "../facts.js";
import { isCode, numberedLines } from "../lines.js";
import { drawnFrom, outlet } from "../outlet.js";
import { button, empty, number } from "../parts.js";

// How many lines are read on each side of the passage, since a document may have a million.
const MARGIN = 500;
// Messages by error code. They replace the API's, which are written for a model.
const ABSENCES = {
  not_found: ["This document is gone", "Its row has been deleted, moved or hidden."],
  pending: ["This document has changed", "Its new text will appear here once it is indexed."],
};

export const closeSource = () => document.querySelector("dialog.source")?.close();

export function openSource(scope, hit) {
  const { source, sourceId, language } = hit;
  const body = outlet();
  const [title, extent] = [h("bdi.path", documentName(hit)), h("span.details")];

  async function read(startLine, endLine, target) {
    await body.load("Reading…", async (signal) => {
      const ask = (lines) => call("/source", { ...scope.key, source, sourceId, ...lines }, signal);
      try {
        // If the document has shrunk and no longer has these lines, read its start instead.
        const reply = await ask({ startLine, endLine }).catch((error) =>
          error.code === "invalid_request" ? ask({ endLine: MARGIN }) : Promise.reject(error),
        );
        return draw(reply);
      } catch (error) {
        fill(extent);
        if (Object.hasOwn(ABSENCES, error.code)) return empty(...ABSENCES[error.code]);
        throw error;
      }
    });
    body.element.querySelector(`[data-line="${target}"]`)?.scrollIntoView();
    body.element.focus({ preventScroll: true });
  }

  function draw({ freshness, ...reply }) {
    const { startLine, endLine, totalLines } = reply;
    const shift = hit.start - reply.start;
    // Mark the passage only if its text is unchanged, since the same offsets may now mean other
    // lines. A row that `find_rows` or Rows listed has an empty range, and so nothing to mark.
    const hasRange = hit.start < hit.end;
    const present = [...reply.text].slice(shift, hit.end - reply.start).join("");
    const hasChanged = hasRange && present !== hit.text;
    const highlights = hasChanged ? [] : hit.highlights?.map((span) => span.map((x) => x + shift));
    const lines = numberedLines({ ...reply, language, highlights });
    const cited = lines.slice(hit.startLine - startLine, hit.endLine - startLine + 1);
    if (hasRange && !hasChanged) for (const line of cited) line.classList.add("cited");
    const pages = new Map(reply.pages.map(({ line, page }) => [line - startLine, page]));
    const paged = lines.map((line, at) => [
      pages.has(at) && h(".page", `Page ${pages.get(at)}`),
      line,
    ]);
    const range = `Lines ${number(hit.startLine)}–${number(hit.endLine)} of ${number(totalLines)}`;
    const place = hit.page ? `Page ${hit.page} · ${range}` : range;
    fill(title, documentName(reply));
    fill(extent, hasChanged ? "It has changed since this passage was found." : hasRange && place);
    const earlier = () => read(Math.max(1, startLine - MARGIN), endLine, startLine);
    const later = () => read(startLine, endLine + MARGIN, endLine);
    // Show the thread and the values that came with the passage, since a model may have read those.
    const found = hasChanged ? {} : hit;
    return [
      found.before?.map(neighbour),
      (found.speaker || reply.date) && byline({ speaker: found.speaker, date: reply.date }),
      startLine > 1 && button("Earlier lines", earlier),
      drawnFrom(reply, h(isCode(language) ? ".lines.code" : ".lines", paged)),
      endLine < totalLines && button("Later lines", later),
      found.after?.map(neighbour),
      rowValues(found),
    ];
  }

  const stopListening = scope.live.listen(body.refresh);
  const close = h("button.quiet", { "aria-label": "Close", onclick: closeSource }, icon("close"));
  const dialog = h(
    "dialog.source",
    {
      "aria-label": documentName(hit),
      onclose() {
        stopListening();
        dialog.remove();
      },
      onmousedown: ({ target }) => target === dialog && dialog.close(),
    },
    h("header", h(".title", h("h2", title), extent), close),
    body.element,
  );
  body.element.tabIndex = 0;
  document.body.append(dialog);
  dialog.showModal();
  read(Math.max(1, hit.startLine - MARGIN), hit.endLine + MARGIN, hit.startLine);
}
