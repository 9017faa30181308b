import { failure, GroundwellError, unavailable } from "./errors.js";
import type { Route } from "./types.js";

/** What is used of a supabase-js client. */
export interface Supabase {
  schema(name: never): { url: string; headers: HeadersInit; fetch?: typeof fetch };
}

/** Posts to the functions with whatever token the supabase-js client would send at that moment. */
export class Connection {
  constructor(
    private readonly supabase: Supabase,
    private readonly functionsUrl: string | undefined,
  ) {}

  async post(route: Route, body: object, signal: AbortSignal | undefined): Promise<Response> {
    // The client's own `fetch` adds the token, whether that comes from a session, from the
    // `accessToken` option or from a forwarded header. `functions.invoke` cannot change hosts.
    const rest = this.supabase.schema("public" as never);
    const url = routeUrl(this.functionsUrl ?? rest.url.replace(/\/rest\/v1$/, ""), route);
    const headers = new Headers(rest.headers);
    headers.set("Content-Type", "application/json");
    const init = { method: "POST", headers, body: JSON.stringify(body), signal };
    const send = rest.fetch ?? fetch;
    const response = await send(url, init).catch((error: unknown) => {
      throw failure(error, signal);
    });
    if (response.ok) return response;

    // A proxy's error is not in Groundwell's form.
    const reply = await response.json().catch(() => null);
    if (reply?.error?.code) throw new GroundwellError(reply.error, response.status);
    throw unavailable(`${url} answered with HTTP ${response.status}.`, response.status);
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
