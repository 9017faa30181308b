import { useChat } from "@ai-sdk/react";
import { getToolName, isToolUIPart, lastAssistantMessageIsCompleteWithToolCalls } from "ai";
import { type Groundwell, GroundwellError } from "groundwell";
import {
  citationsOf,
  type GroundwellMessage,
  GroundwellTransport,
  isFinished,
} from "groundwell/ai";
import { type SyntheticEvent, useState } from "react";
import Markdown from "react-markdown";

// Limit the rounds of tool calls. A model that keeps calling tools would otherwise be billed
// without end.
const MOST_TOOL_ROUNDS = 3;

const tools = [
  {
    name: "open_ticket",
    description: "Open a support ticket for the user.",
    parameters: {
      type: "object",
      properties: { subject: { type: "string" } },
      required: ["subject"],
    },
  },
];

function shouldSendToolResults({ messages }: { messages: GroundwellMessage[] }) {
  const rounds = messages.at(-1)?.parts.filter((part) => part.type === "step-start").length ?? 0;
  return rounds <= MOST_TOOL_ROUNDS && lastAssistantMessageIsCompleteWithToolCalls({ messages });
}

export function Chat({ groundwell }: { groundwell: Groundwell }) {
  const [question, setQuestion] = useState("");
  const chat = useChat<GroundwellMessage>({
    transport: new GroundwellTransport(groundwell, { agent: "help", tools }),
    sendAutomaticallyWhen: shouldSendToolResults,
    onToolCall({ toolCall: { toolName, toolCallId } }) {
      // An app would check the input and insert a row here.
      void chat.addToolOutput({ tool: toolName, toolCallId, output: { ticket: 42 } });
    },
  });
  const isBusy = chat.status === "submitted" || chat.status === "streaming";

  function send(event: SyntheticEvent) {
    event.preventDefault();
    // Do not send while an answer is streaming. The typed question stays in the box.
    if (isBusy) return;
    void chat.sendMessage({ text: question });
    setQuestion("");
  }

  return (
    <section>
      <h2>Ask</h2>
      <div role="log">
        <div>
          {chat.messages.map((message, n) =>
            message.role === "user" ? (
              <article key={message.id} className="user">
                <p>{message.parts.map((part) => part.type === "text" && part.text)}</p>
              </article>
            ) : (
              <Answer
                key={message.id}
                message={message}
                isLive={isBusy && n === chat.messages.length - 1}
              />
            ),
          )}
        </div>
      </div>
      {chat.error && (
        <div role="alert">
          <p>{chat.error.message}</p>
          {chat.error instanceof GroundwellError && <p className="note">{chat.error.hint}</p>}
        </div>
      )}
      <form onSubmit={send}>
        <input
          value={question}
          onChange={(event) => setQuestion(event.target.value)}
          aria-label="Question"
          autoComplete="off"
          required
        />
        {isBusy ? (
          <button key="stop" type="button" onClick={chat.stop}>
            Stop
          </button>
        ) : (
          <button key="send">Send</button>
        )}
      </form>
    </section>
  );
}

function Answer({ message, isLive }: { message: GroundwellMessage; isLive: boolean }) {
  return (
    <article>
      {message.parts.map((part, n) => {
        if (part.type === "text") {
          // Render no images: loading one could send the passages' text to another server in its
          // URL.
          return (
            <Markdown key={n} disallowedElements={["img"]}>
              {part.text}
            </Markdown>
          );
        }
        return (
          isToolUIPart(part) && (
            <p key={n} className="note">
              Used {getToolName(part)}
            </p>
          )
        );
      })}
      {!isLive && !isFinished(message) && <p className="note">This answer is unfinished.</p>}
      {message.metadata?.notice && <p className="note">{message.metadata.notice}</p>}
      {citationsOf(message).map(({ number, path, text }) => (
        <details key={number}>
          <summary>
            [{number}] {path}
          </summary>
          <p>{text}</p>
        </details>
      ))}
    </article>
  );
}
