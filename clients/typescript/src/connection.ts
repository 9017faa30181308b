import { DATABASE_HINT, databaseError, failure, GroundwellError, unavailable } from "./errors.js";
import type { Route } from "./types.js";

/** The part of a supabase-js client that this package uses. */
export interface Supabase {
  schema(name: never): { url: string; headers: HeadersInit; fetch?: typeof fetch };
}

/** Posts to the functions and the database, with the supabase-js client's current token. */
export class Connection {
  constructor(
    private readonly supabase: Supabase,
    private readonly functionsUrl: string | undefined,
  ) {}

  async post(route: Route, body: object, signal: AbortSignal | undefined): Promise<Response> {
    const url = routeUrl(this.functionsUrl ?? this.rest().url.replace(/\/rest\/v1$/, ""), route);
    const response = await this.send(url, body, {}, signal).catch((error: unknown) => {
      throw failure(error, signal);
    });
    if (response.ok) return response;

    // Throw Groundwell's error if the body has one. A proxy's error has another form.
    const reply = await response.json().catch(() => null);
    if (reply?.error?.code) throw new GroundwellError(reply.error, response.status);
    throw unavailable(`${url} answered with HTTP ${response.status}.`, response.status);
  }

  /** Calls a function in the database's schema `public`, and gives its result. */
  async rpc(name: string, body: object, signal: AbortSignal | undefined): Promise<unknown> {
    try {
      const url = `${this.rest().url}/rpc/${name}`;
      const response = await this.send(url, body, { "Content-Profile": "public" }, signal);
      if (response.ok) return await response.json();
      throw databaseError(await response.json().catch(() => null), response.status);
    } catch (error) {
      throw failure(error, signal, DATABASE_HINT);
    }
  }

  private rest() {
    return this.supabase.schema("public" as never);
  }

  private send(url: string, body: object, more: Record<string, string>, signal?: AbortSignal) {
    // Send with the client's own `fetch`, which adds the token from a session, the `accessToken`
    // option or a forwarded header. `functions.invoke` is not used, since it cannot call another
    // host.
    const rest = this.rest();
    const headers = new Headers(rest.headers);
    for (const [name, value] of Object.entries({ "Content-Type": "application/json", ...more }))
      headers.set(name, value);
    const send = rest.fetch ?? fetch;
    return send(url, { method: "POST", headers, body: JSON.stringify(body), signal });
  }
}

function routeUrl(functionsUrl: string, route: Route): string {
  const [, name = "", ...rest] = route.split("/");
  return [functionUrl(functionsUrl.trim(), name).replace(/\/$/, ""), ...rest].join("/");
}

function functionUrl(given: string, name: string): string {
  if (given.includes("{name}")) return given.replaceAll("{name}", name);
  if (!/^[\w-]+=/.test(given))
    return `${given.replace(/(\/functions\/v1)?\/?$/, "")}/functions/v1/${name}`;
  const pair = given.split(/\s*,\s*/).find((each) => each.startsWith(`${name}=`));
  if (pair) return pair.slice(name.length + 1);
  throw new GroundwellError({
    code: "misconfigured",
    message: `The functions' URL names no ${name}.`,
    hint: "Give GROUNDWELL_FUNCTIONS_URL whole, as `groundwell deploy` prints it.",
  });
}
