import type { ChatTransport, UIMessageChunk } from "ai";
import type { Groundwell } from "../client.js";
import type { AgentRequest } from "../types.js";
import { chunksOf } from "./chunks.js";
import { conversationOf, type GroundwellMessage } from "./messages.js";

/** The fields of a request that do not come from the messages. */
export type ChatRequest = Omit<AgentRequest, "prompt" | "history" | "toolResults">;

type Sending = Parameters<ChatTransport<GroundwellMessage>["sendMessages"]>[0];

/** Connects `useChat` to `agent-handler`. */
export class GroundwellTransport implements ChatTransport<GroundwellMessage> {
  /**
   * @param request Sent with every request, so a function here can follow the app's state. The
   * `body` of one `sendMessage` is laid over it.
   * @param maxTurns `GROUNDWELL_MAX_HISTORY_TURNS`. The oldest exchanges beyond it are not sent.
   */
  constructor(
    private readonly groundwell: Groundwell,
    private readonly request: ChatRequest | (() => ChatRequest) = {},
    private readonly maxTurns = 200,
  ) {}

  async sendMessages({ messages, body, abortSignal }: Sending) {
    const fields = typeof this.request === "function" ? this.request() : this.request;
    const request = { ...fields, ...body, ...conversationOf(messages, this.maxTurns) };
    const chunks = chunksOf(this.groundwell.ask(request, { signal: abortSignal }));
    return new ReadableStream<UIMessageChunk>({
      // A failure rejects here, so the chat's `error` is the GroundwellError itself.
      async pull(controller) {
        const next = await chunks.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      cancel: async () => void (await chunks.return()),
    });
  }

  /** The functions keep no state, so there is never a stream to resume. */
  async reconnectToStream() {
    return null;
  }
}
