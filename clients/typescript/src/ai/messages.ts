// Converts the AI SDK's messages to the agent's history. The messages hold the whole state, so a
// chat can be saved, loaded, edited and regenerated.

import { isToolUIPart, type UIMessage } from "ai";
import { GroundwellError } from "../errors.js";
import type { AgentReply, Citation, Turn } from "../types.js";

export interface GroundwellMetadata extends Pick<AgentReply, "freshness" | "notice" | "usage"> {
  /**
   * This question and answer as history turns, with the signatures that the provider needs back.
   */
  turns: Turn[];
  /** The calls to the app's tools that this answer is waiting for. */
  openCalls: { id: string; name: string; toolCallId: string }[];
}

export type GroundwellMessage = UIMessage<GroundwellMetadata>;

/** The passages that an answer has cited so far as `[number]`, in the order of their numbers. */
export function citationsOf(message: UIMessage): Citation[] {
  const citations = message.parts.flatMap((part) =>
    part.type === "source-document" && part.providerMetadata?.groundwell
      ? [part.providerMetadata.groundwell as Citation]
      : [],
  );
  return citations.sort((one, other) => one.number - other.number);
}

/** False for an answer that is streaming, was stopped, broke off, or waits for the app's tools. */
export function isFinished(answer: GroundwellMessage): boolean {
  return answer.metadata?.openCalls?.length === 0;
}

/**
 * The `history` and `prompt` to send. The prompt is null when the request only answers tool calls.
 */
export function conversationOf(messages: GroundwellMessage[], maxTurns: number) {
  const exchanges = messages.map((message, n) =>
    message.role === "assistant" ? exchangeOf(message, messages[n - 1]) : [],
  );
  while (exchanges.length > 1 && exchanges.flat().length > maxTurns) exchanges.shift();
  const last = messages.at(-1);
  if (last?.role === "user" && last.parts.some((part) => part.type === "file")) {
    throw new GroundwellError({
      code: "invalid_request",
      message: "A message cannot hold files.",
      hint: "Save the file in a watched table, and name its row in `pins`.",
    });
  }
  return { history: exchanges.flat(), prompt: last?.role === "user" ? textOf(last) : null };
}

/** The turns of a reply's history from its last question on. */
export function lastExchange(history: Turn[]): Turn[] {
  const isQuestion = (turn: Turn) =>
    turn.role === "user" && !turn.parts?.some((part) => part.functionResponse);
  return history.slice(Math.max(0, history.findLastIndex(isQuestion)));
}

function exchangeOf(answer: GroundwellMessage, before: GroundwellMessage | undefined): Turn[] {
  if (answer.metadata?.turns) return [...answer.metadata.turns, ...toolResults(answer)];
  // Without metadata, the answer was stopped or came from elsewhere, so use its plain text. If it
  // has none, leave out the question too.
  if (!textOf(answer)) return [];
  const question: Turn[] =
    before?.role === "user" ? [{ role: "user", content: textOf(before) }] : [];
  return [...question, { role: "assistant", content: textOf(answer) }];
}

function toolResults(answer: GroundwellMessage): Turn[] {
  const tools = answer.parts.filter(isToolUIPart);
  const parts = (answer.metadata?.openCalls ?? []).map(({ id, name, toolCallId }) => {
    const tool = tools.find((part) => part.toolCallId === toolCallId);
    const response =
      tool?.state === "output-available"
        ? { output: tool.output ?? null }
        : { error: tool?.errorText ?? "The user did not run this tool." };
    return { functionResponse: { id, name, response } };
  });
  return parts.length ? [{ role: "user", parts }] : [];
}

function textOf(message: UIMessage): string {
  return message.parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}
