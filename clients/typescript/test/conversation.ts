// Tests the transport with the AI SDK's Chat class, which useChat wraps, and the tools with
// streamText.

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Chat } from "@ai-sdk/react";
import {
  isToolUIPart,
  lastAssistantMessageIsCompleteWithToolCalls,
  stepCountIs,
  streamText,
} from "ai";
import { Groundwell, GroundwellError } from "groundwell";
import {
  citationsOf,
  type GroundwellMessage,
  GroundwellTransport,
  isFinished,
  searchTools,
} from "groundwell/ai";
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { given, supabase } from "./setup.js";

const groundwell = new Groundwell(supabase);
const tools = [{ name: "open_ticket" }];

function open(messages: GroundwellMessage[]) {
  const chat: Chat<GroundwellMessage> = new Chat({
    messages,
    transport: new GroundwellTransport(groundwell, { agent: "help", tools }),
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithToolCalls,
    onToolCall({ toolCall: { toolName, toolCallId } }) {
      void chat.addToolOutput({ tool: toolName, toolCallId, output: { ticket: 42 } });
    },
  });
  return chat;
}

function last() {
  const message = chat.lastMessage;
  assert(message);
  return {
    text: message.parts.flatMap((part) => (part.type === "text" ? [part.text] : [])),
    tools: message.parts.filter(isToolUIPart).map((part) => `${part.type} ${part.state}`),
    cited: citationsOf(message).map(({ number, path }) => `${number} ${path}`),
    finished: isFinished(message),
  };
}

async function until(condition: () => unknown) {
  while (!condition()) {
    assert.ifError(chat.error);
    await setTimeout(10);
  }
}

let chat = open([]);
await chat.sendMessage({ text: "When do refunds arrive?" });
assert.ifError(chat.error);
assert.deepEqual(last(), {
  text: ["In five days [1]."],
  tools: [],
  cited: ["1 Refunds"],
  finished: true,
});

// Save the messages as JSON and load them again: they must be all that the next turn needs.
chat = open(JSON.parse(JSON.stringify(chat.messages)));
await chat.sendMessage({ text: "My parcel has no tracking. Please open a ticket." });
await until(() => chat.status === "ready" && last().finished);
assert.deepEqual(last(), {
  text: ["One moment.", "Ticket 42 is open. Parcels ship on weekdays [2]."],
  tools: ["dynamic-tool output-available", "tool-open_ticket output-available"],
  cited: ["2 Shipping"],
  finished: true,
});

const sending = chat.sendMessage({ text: "Tell me everything about refunds." });
await until(() => last().text[0]?.startsWith("**On** and on [3]"));
await chat.stop();
await sending;
assert.deepEqual([chat.status, chat.error], ["ready", undefined]);
assert.deepEqual([last().cited, last().finished], [["3 Refunds"], false]);

await chat.sendMessage({ text: "Are you there?" });
const error: unknown = chat.error;
assert(error instanceof GroundwellError);
assert.equal(error.code, "provider_unavailable");
await chat.regenerate();
assert.deepEqual(last().text, ["Yes."]);

const provider = createOpenAICompatible({
  name: "fake",
  baseURL: given.modelUrl,
  apiKey: "fake-key-for-tests",
});
const result = streamText({
  model: provider("gpt-4.1-mini"),
  prompt: "When do refunds arrive?",
  tools: searchTools(groundwell, {
    searchHelp: { description: "Search the help articles.", where: { status: "published" } },
  }),
  stopWhen: stepCountIs(2),
});
assert.equal(await result.text, "Five days.");
