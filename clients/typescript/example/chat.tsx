import { useChat } from "@ai-sdk/react";
import { getToolName, isToolUIPart, lastAssistantMessageIsCompleteWithToolCalls } from "ai";
import type { Groundwell } from "groundwell";
import { citationsOf, type GroundwellMessage, GroundwellTransport } from "groundwell/ai";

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

export function Chat({ groundwell }: { groundwell: Groundwell }) {
  const chat = useChat<GroundwellMessage>({
    transport: new GroundwellTransport(groundwell, { agent: "help", tools }),
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithToolCalls,
    onToolCall({ toolCall: { toolName, toolCallId } }) {
      // An app would check the input and insert a row here.
      void chat.addToolOutput({ tool: toolName, toolCallId, output: { ticket: 42 } });
    },
  });
  const isBusy = chat.status === "submitted" || chat.status === "streaming";

  function send(form: FormData) {
    if (!isBusy) void chat.sendMessage({ text: String(form.get("question")) });
  }

  return (
    <section>
      <h2>Ask</h2>
      <div role="log">
        <div>
          {chat.messages.map((message) => (
            <Message key={message.id} message={message} />
          ))}
        </div>
      </div>
      {chat.error && <p role="alert">{chat.error.message}</p>}
      <form action={send}>
        <input name="question" aria-label="Question" autoComplete="off" required />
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

function Message({ message }: { message: GroundwellMessage }) {
  return (
    <article className={message.role}>
      {message.parts.map((part, n) => {
        if (part.type === "text") return <p key={n}>{part.text}</p>;
        return (
          isToolUIPart(part) && (
            <p key={n} className="note">
              Used {getToolName(part)}
            </p>
          )
        );
      })}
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
