// Converts the agent's events to the AI SDK's stream of chunks.

import { generateId, type ProviderMetadata, type UIMessageChunk } from "ai";
import type { AgentEvent, AgentReply, Citation } from "../types.js";
import { type GroundwellMetadata, lastExchange } from "./messages.js";

type Chunk = UIMessageChunk<GroundwellMetadata>;

const FINISH_REASONS = {
  stop: "stop",
  tool_calls: "tool-calls",
  length: "length",
  step_limit: "other",
  no_model: "other",
} as const;

export async function* chunksOf(events: AsyncIterable<AgentEvent>): AsyncGenerator<Chunk, void> {
  let hasStarted = false;
  let hasCalledModel = false;
  let textId: string | undefined;
  // Tool calls get ids of our own, since a provider's ids can repeat within one message.
  let toolCallId = "";
  // The retrieved passages that have not been added to the message yet, by number.
  const unsent = new Map<number, Citation>();

  for await (const event of events) {
    if (!hasStarted) yield* [{ type: "start" }, { type: "start-step" }] as const;
    hasStarted = true;
    if (textId && event.type !== "text") {
      yield { type: "text-end", id: textId };
      textId = undefined;
    }

    if (event.type === "sources") {
      for (const source of event.sources) unsent.set(source.number, source);
    } else if (event.type === "text") {
      // Trim the blank line that separates two steps' texts, since each is a part of its own here.
      const delta = textId ? event.text : event.text.trimStart();
      if (!textId) yield { type: "text-start", id: (textId = generateId()) };
      // Send each source before the text that cites it, so that a stopped answer has all its
      // sources.
      for (const number of event.cites ?? []) yield* send(unsent, number, true);
      yield { type: "text-delta", id: textId, delta };
    } else if (event.type === "usage") {
      hasCalledModel = true;
    } else if (event.type === "tool" && hasCalledModel) {
      // Show only tools that the model called now. Earlier events replay calls that the message
      // already has.
      if (event.status === "started") toolCallId = generateId();
      yield builtInTool(event, toolCallId);
    } else if (event.type === "done") {
      // Send the cited passages that are left. With no chat model send them all, as they are the
      // answer.
      for (const { number, cited } of event.reply.citations) {
        if (cited || event.reply.finishReason === "no_model") yield* send(unsent, number, cited);
      }
      yield* ending(event.reply);
    }
  }
}

function* send(unsent: Map<number, Citation>, number: number, cited = false): Generator<Chunk> {
  const citation = unsent.get(number);
  if (!citation) return;
  unsent.delete(number);
  yield {
    type: "source-document",
    sourceId: String(number),
    mediaType: "text/plain",
    title: citation.path,
    providerMetadata: { groundwell: { ...citation, cited } } as ProviderMetadata,
  };
}

function builtInTool(event: Extract<AgentEvent, { type: "tool" }>, toolCallId: string): Chunk {
  const call = { toolCallId, providerExecuted: true, dynamic: true };
  switch (event.status) {
    case "started":
      return { ...call, type: "tool-input-available", toolName: event.name, input: event.args };
    case "finished":
      return { ...call, type: "tool-output-available", output: null };
    case "failed":
      return { ...call, type: "tool-output-error", errorText: `${event.name} failed.` };
  }
}

function* ending(reply: AgentReply): Generator<Chunk> {
  const calls = reply.toolCalls.map((call) => ({ ...call, toolCallId: generateId() }));
  const { freshness, notice, usage } = reply;
  const openCalls = calls.map(({ id, name, toolCallId }) => ({ id, name, toolCallId }));
  const turns = lastExchange(reply.history);
  yield {
    type: "message-metadata",
    messageMetadata: { freshness, notice, usage, turns, openCalls },
  };
  for (const { toolCallId, name, args } of calls) {
    yield { type: "tool-input-available", toolCallId, toolName: name, input: args };
  }
  yield { type: "finish-step" };
  yield { type: "finish", finishReason: FINISH_REASONS[reply.finishReason] };
}
