// From the agent's events to the AI SDK's stream of chunks.

import { generateId, type ProviderMetadata, type UIMessageChunk } from "ai";
import type { AgentEvent, AgentReply } from "../types.js";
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
  // A provider's own ids can repeat within one message.
  let toolCallId = "";

  for await (const event of events) {
    if (!hasStarted) yield* [{ type: "start" }, { type: "start-step" }] as const;
    hasStarted = true;
    if (textId && event.type !== "text") {
      yield { type: "text-end", id: textId };
      textId = undefined;
    }

    if (event.type === "text") {
      // The blank line between two steps' texts is not needed between two parts.
      const delta = textId ? event.text : event.text.trimStart();
      if (!textId) yield { type: "text-start", id: (textId = generateId()) };
      yield { type: "text-delta", id: textId, delta };
    } else if (event.type === "usage") {
      hasCalledModel = true;
    } else if (event.type === "tool" && hasCalledModel) {
      // Tools that run before the model does only repeat what the message already shows.
      if (event.status === "started") toolCallId = generateId();
      yield builtInTool(event, toolCallId);
    } else if (event.type === "done") {
      yield* ending(event.reply);
    }
  }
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
  // With no chat model, the passages are the whole answer.
  const sources = reply.citations.filter((each) => each.cited || reply.finishReason === "no_model");
  for (const citation of sources) {
    yield {
      type: "source-document",
      sourceId: String(citation.number),
      mediaType: "text/plain",
      title: citation.path,
      providerMetadata: { groundwell: citation } as ProviderMetadata,
    };
  }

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
