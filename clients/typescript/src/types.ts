// api.ts is generated from docs/openapi.json by `npm run build`.

import type { components, paths } from "./api.js";

export type Schemas = components["schemas"];
export type Hit = Schemas["Hit"];
export type Citation = Schemas["Citation"];
export type Freshness = Schemas["Freshness"];
export type Turn = Schemas["Turn"];
export type AgentReply = Schemas["AgentReply"];
/** An `error` event is thrown, not yielded. */
export type AgentEvent = Exclude<Schemas["AgentEvent"], { type: "error" }>;

type Json<Message> = Message extends { content: { "application/json": infer Body } } ? Body : never;

export type Route = keyof paths;
export type RequestOf<R extends Route> = Json<paths[R]["post"]["requestBody"]>;
export type ReplyOf<R extends Route> = Json<paths[R]["post"]["responses"][200]>;

export type SearchRequest = RequestOf<"/assemble-context/search">;
export type AgentRequest = Omit<RequestOf<"/agent-handler">, "stream">;

export interface CallOptions {
  /** Aborting it ends the call, which rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}
