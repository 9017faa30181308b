import { failure, GroundwellError, unavailable } from "./errors.js";
import type { AgentEvent, Schemas } from "./types.js";

/** Reads the agent's server-sent events, up to `done`. Leaving the loop closes the connection. */
export async function* readEvents(
  response: Response,
  signal: AbortSignal | undefined,
): AsyncGenerator<AgentEvent, void> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  try {
    let unfinished = "";
    for (let read; (read = await reader?.read()) && !read.done;) {
      const lines = (unfinished + read.value).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines.filter((each) => each.startsWith("data:"))) {
        signal?.throwIfAborted();
        const event: Schemas["AgentEvent"] = JSON.parse(line.slice("data:".length));
        if (event.type === "error") throw new GroundwellError(event.error);
        yield event;
        if (event.type === "done") return;
      }
    }
    throw unavailable("The answer broke off.");
  } catch (error) {
    throw failure(error, signal);
  } finally {
    // It rejects if the stream has already failed, which was reported above.
    await reader?.cancel().catch(() => undefined);
  }
}
