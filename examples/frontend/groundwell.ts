// Typed calls to Groundwell through supabase-js. Copy this file, with api.d.ts, into your app.

import { FunctionsHttpError, type SupabaseClient } from "@supabase/supabase-js";
import type { components, paths } from "./api.js";

type Schemas = components["schemas"];
export type AgentRequest = Schemas["AgentRequest"];
export type AgentReply = Schemas["AgentReply"];
export type AgentEvent = Schemas["AgentEvent"];

type Json<Message> = Message extends { content: { "application/json": infer Body } } ? Body : never;
type RequestOf<Path extends keyof paths> = Json<paths[Path]["post"]["requestBody"]>;
type ReplyOf<Path extends keyof paths> = Json<paths[Path]["post"]["responses"][200]>;

export class GroundwellError extends Error {
  readonly code: string;
  readonly hint: string | null;

  constructor({ code, message, hint }: Schemas["ErrorDetail"]) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

/** Calls any route. The path decides the types of the request and the reply. */
export async function call<Path extends keyof paths>(
  supabase: SupabaseClient,
  path: Path,
  request: RequestOf<Path> & { stream?: false },
  signal?: AbortSignal,
): Promise<ReplyOf<Path>> {
  return invoke(supabase, path.slice(1), request, signal);
}

/** The events of an answer, ending with `done`. To hang up, abort or leave the loop. */
export async function* ask(
  supabase: SupabaseClient,
  request: AgentRequest,
  signal?: AbortSignal,
): AsyncGenerator<Exclude<AgentEvent, { type: "error" }>> {
  // For server-sent events, supabase-js hands over the response unread.
  const response: Response = await invoke(
    supabase,
    "agent-handler",
    { ...request, stream: true },
    signal,
  );
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  try {
    let rest = "";
    for (let read; !(read = await reader.read()).done;) {
      const lines = (rest + read.value).split("\n");
      rest = lines.pop()!;
      for (const line of lines.filter((line) => line.startsWith("data:"))) {
        const event: AgentEvent = JSON.parse(line.slice("data:".length));
        if (event.type === "error") throw new GroundwellError(event.error);
        yield event;
        if (event.type === "done") return;
      }
    }
    throw new Error("The answer broke off.");
  } finally {
    await reader.cancel().catch(() => {});
  }
}

/** A `fetch` for `createClient` that sends the named functions to where they are deployed. */
export function routeFunctions(urls: Record<string, string>): typeof fetch {
  return (input, init) => {
    const [, name = "", route] = String(input).match(/\/functions\/v1\/([\w-]+)(.*)/) ?? [];
    return fetch(urls[name] ? urls[name].replace(/\/$/, "") + route : input, init);
  };
}

async function invoke(supabase: SupabaseClient, name: string, body: object, signal?: AbortSignal) {
  const { data, error } = await supabase.functions.invoke(name, { body, signal });
  if (error instanceof FunctionsHttpError) {
    // A proxy's error is not in Groundwell's form.
    const reply = await error.context.json().catch(() => null);
    if (reply?.error?.code) throw new GroundwellError(reply.error);
  }
  if (error) throw error;
  return data;
}
