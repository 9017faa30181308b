import { Connection, type Supabase } from "./connection.js";
import { failure } from "./errors.js";
import { readEvents } from "./events.js";
import { fromResult, type RowsReply, type RowsRequest, toArguments } from "./rows.js";
import type { AgentEvent, AgentRequest, CallOptions, ReplyOf, RequestOf, Route } from "./types.js";

export class Groundwell {
  readonly #connection: Connection;

  /**
   * @param supabase Calls are made as this client's current user.
   * @param functionsUrl `GROUNDWELL_FUNCTIONS_URL` as `groundwell deploy` prints it, a URL with
   * `{name}` for a function's name, or one that serves `/functions/v1/`. By default, the client's.
   */
  constructor(supabase: Supabase, functionsUrl?: string) {
    this.#connection = new Connection(supabase, functionsUrl || undefined);
  }

  readonly search = this.#method("/assemble-context/search");
  /** A recipe's records and passages, within a budget. */
  readonly context = this.#method("/assemble-context");
  readonly recipes = this.#method("/assemble-context/recipes");
  readonly status = this.#method("/assemble-context/status");
  /** A document's text, or a range of its lines. */
  readonly source = this.#method("/assemble-context/source");
  readonly architecture = this.#method("/assemble-context/architecture");
  readonly fileSummary = this.#method("/assemble-context/file-summary");
  readonly references = this.#method("/assemble-context/references");
  /** A definition's callers or callees, to a depth. */
  readonly calls = this.#method("/assemble-context/calls");
  readonly grep = this.#method("/assemble-context/grep");
  readonly files = this.#method("/assemble-context/files");
  /** Explains a document's rank in a search, or its absence. */
  readonly why = this.#method("/assemble-context/why");

  /** A search page with its total and facets, by keywords. It calls the database, and no function. */
  async rows<Row = Record<string, unknown>>(
    request: RowsRequest = {},
    { signal }: CallOptions = {},
  ): Promise<RowsReply<Row>> {
    return fromResult(await this.#connection.rpc("match_rows", toArguments(request), signal));
  }

  /** The events of an answer, ending with `done`. To stop it, abort or leave the loop. */
  async *ask(
    request: AgentRequest,
    { signal }: CallOptions = {},
  ): AsyncGenerator<AgentEvent, void> {
    const body = { ...request, stream: true };
    yield* readEvents(await this.#connection.post("/agent-handler", body, signal), signal);
  }

  /** Calls any route. The route decides the types of the request and the reply. */
  async call<R extends Route>(
    route: R,
    request: RequestOf<R> & { stream?: false },
    { signal }: CallOptions = {},
  ): Promise<ReplyOf<R>> {
    const response = await this.#connection.post(route, request, signal);
    return response.json().catch((error: unknown) => {
      throw failure(error, signal);
    });
  }

  #method<R extends Route>(route: R) {
    return (request: RequestOf<R>, options?: CallOptions): Promise<ReplyOf<R>> =>
      this.call(route, request as RequestOf<R> & object, options);
  }
}
