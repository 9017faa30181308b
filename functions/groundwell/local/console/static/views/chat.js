// Chat with an agent: a streamed answer, its tools and its citations.

import { ask } from "../api.js";
import { fill, h } from "../dom.js";
import { byline, placeName } from "../facts.js";
import { markdown } from "../markdown.js";
import {
  button,
  counted,
  empty,
  failure,
  form,
  heading,
  loading,
  notice,
  number,
  staleness,
} from "../parts.js";
import { passageCard, sourceLink } from "../passage.js";
import { agentChooser } from "./agents.js";
import { openSource } from "./source.js";

// Redraw at most this often, since a fast model sends text faster than a long answer can be drawn.
const REDRAW_MS = 60;
const TOOL_TONES = { started: "pending", finished: "indexed", failed: "failed" };

export function chatView({ scope, signal }) {
  const log = h(".conversation");
  const prompt = h("textarea", {
    name: "prompt",
    rows: 1,
    "aria-label": "Message",
    placeholder: `Ask about this ${scope.kind}`,
    "data-main-input": true,
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      composer.requestSubmit();
    },
  });
  const send = h("button.primary", "Send");
  // Stop ignores the second click of a double click on Send, whose place it takes.
  const stop = button("Stop", ({ detail }) => detail < 2 && running.abort());
  const agents = agentChooser(scope, reset);
  const composer = form(".composer", (fields) => submit(fields.prompt), prompt, send);
  let history, running;

  function reset() {
    running?.abort();
    history = [];
    fill(log, empty("Ask a question", "An answer cites its sources, and each opens at its lines."));
    prompt.focus();
  }

  async function submit(text) {
    if (!text || running || !agents.element.reportValidity()) return;
    running = new AbortController();
    if (prompt.value === text) prompt.value = "";
    send.replaceWith(stop);
    prompt.focus();
    log.querySelector(".empty")?.remove();
    const turn = exchange(scope, text, following);
    following(() => log.append(turn.element), true);
    try {
      const request = { ...scope.key, ...agents.request(), prompt: text, history };
      for await (const event of ask(request, AbortSignal.any([signal, running.signal]))) {
        turn[event.type]?.(event);
        if (event.type === "done") history = event.reply.history;
      }
    } catch (error) {
      const retry = () => {
        if (running) return;
        turn.element.remove();
        submit(text);
      };
      const outcome = running.signal.aborted ? h("p.muted", "Stopped.") : failure(error, retry);
      following(() => turn.end(outcome));
    } finally {
      running = undefined;
      if (document.activeElement === stop) prompt.focus();
      stop.replaceWith(send);
    }
  }

  /** Keeps the newest text in view, unless the reader has scrolled away from it. */
  function following(change, always = false) {
    const page = document.documentElement;
    const wasAtEnd = page.scrollHeight - page.scrollTop - page.clientHeight < 80;
    change();
    if (log.isConnected && (always || wasAtEnd)) page.scrollTop = page.scrollHeight;
  }

  reset();
  const summary = "The agent searches and reads, and its citations are checked.";
  const title = heading("Chat", summary, button("New chat", reset));
  const element = h("section.view.chat", title, agents.element, log, composer);
  return { element, shown: agents.load };
}

/** One question and its answer. It has a method for each type of event that it shows. */
function exchange(scope, question, following) {
  const [tools, body, footer] = [h("ul.tools"), h(""), h(".outlet", loading("Searching…"))];
  const answer = h(".answer", { "aria-live": "polite", "aria-busy": "true" }, tools, body, footer);
  const [passages, calls] = [new Map(), new Map()];
  let written = "";
  let redraw;

  function drawText() {
    clearTimeout(redraw);
    redraw = undefined;
    fill(body, written ? markdown(written, cite) : null);
  }

  function cite(mark) {
    const passage = passages.get(mark);
    if (!passage) return null;
    const title = placeName(passage);
    const onclick = () => openSource(scope, passage);
    return h("button.label", { title, "aria-label": `Source ${mark}: ${title}`, onclick }, mark);
  }

  function end(...outcome) {
    drawText();
    fill(footer, outcome);
    answer.ariaBusy = false;
  }

  return {
    element: h("article.exchange", h("p.question", question), answer),
    end,
    sources({ sources }) {
      for (const passage of sources) passages.set(passage.number, passage);
      fill(footer, loading(`Reading ${counted(passages.size, "passage")}…`));
    },
    tool({ id, name, args, status }) {
      if (status === "started" || !calls.has(id)) calls.set(id, tools.appendChild(h("li")));
      const given = Object.values(args).map((value) => JSON.stringify(value));
      const dot = h(`span.dot.${TOOL_TONES[status]}`);
      const row = [dot, h("code", name), h("bdi", given.join(", ")), h("small", status)];
      following(() => fill(calls.get(id), row));
    },
    text({ text }) {
      if (!written) fill(footer, loading("Writing…"));
      written += text;
      redraw ??= setTimeout(() => following(drawText), REDRAW_MS);
    },
    done({ reply }) {
      // Keep only the cited passages, so that a mark such as `argv[2]` is no longer shown as a
      // link.
      passages.clear();
      for (const each of reply.citations) if (each.cited) passages.set(each.number, each);
      const remarks = [
        reply.notice && notice(reply.notice.replace(/GROUNDWELL_\w+/g, "`$&`")),
        staleness(reply.freshness),
      ];
      // Without a model, do not scroll: the passages come all at once, below a notice that must
      // stay in view.
      if (reply.finishReason === "no_model") end(remarks, withoutModel(scope, reply));
      else following(() => end(remarks, credits(scope, reply)));
    },
  };
}

const withoutModel = (scope, { citations }) => [
  h("p.muted", "Run ", h("code", "groundwell up"), " with the key set, then ask again."),
  citations.map((passage) => passageCard(scope, passage, { label: `${passage.number}` })),
];

function credits(scope, { citations, usage, removedCitations }) {
  const facts = [
    usage.model,
    counted(usage.steps, "step"),
    `${number(usage.inputTokens)} tokens in, ${number(usage.outputTokens)} out`,
    removedCitations && `${counted(removedCitations, "invented citation")} removed`,
    !citations.some(({ cited }) => cited) && "the answer cites no source",
  ];
  const source = (passage) =>
    h(
      "li",
      h("span.label", passage.number),
      sourceLink(scope, passage),
      passage.speaker && byline(passage),
    );
  return [
    h("ul.sources", { "aria-label": "Sources" }, citations.map(source)),
    h("p.muted", facts.filter(Boolean).join(" · ")),
  ];
}
