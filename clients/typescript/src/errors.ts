import type { Schemas } from "./types.js";

/** The error thrown for every failure, except an abort. */
export class GroundwellError extends Error {
  override readonly name = "GroundwellError";
  /** For programs, such as `not_found` or `rate_limited`. */
  readonly code: string;
  /** How to fix it. */
  readonly hint: string | null;
  /** The HTTP status. Null if no reply came, or if the failure came in the middle of a stream. */
  readonly status: number | null;

  constructor(detail: Schemas["ErrorDetail"], status: number | null = null, cause?: unknown) {
    super(detail.message, { cause });
    this.code = detail.code;
    this.hint = detail.hint;
    this.status = status;
  }
}

const FUNCTIONS_HINT = "Check the functions' URL and, for a web page, GROUNDWELL_CORS_ORIGINS.";
export const DATABASE_HINT = "Check your connection and the Supabase project's URL.";

export function unavailable(
  message: string,
  status: number | null = null,
  hint = FUNCTIONS_HINT,
  cause?: unknown,
) {
  return new GroundwellError({ code: "unavailable", message, hint }, status, cause);
}

const CODES: Record<number, string> = {
  400: "invalid_request",
  401: "unauthorized",
  403: "forbidden",
  404: "misconfigured",
};

/** Converts a PostgREST error to a GroundwellError, with the code that the functions would use. */
export function databaseError(
  reply: { code?: string; message?: string; hint?: string | null } | null,
  status: number,
) {
  if (!reply?.message)
    return unavailable(`The database's API answered with HTTP ${status}.`, status, DATABASE_HINT);
  const hint = reply.code === "PGRST202" ? "Run `groundwell db migrate`." : (reply.hint ?? null);
  const code = CODES[status] ?? "database_error";
  return new GroundwellError({ code, message: reply.message, hint }, status);
}

/** What to throw for an error of `fetch` or of reading a reply. */
export function failure(error: unknown, signal: AbortSignal | undefined, hint?: string): unknown {
  if (signal?.aborted) return signal.reason;
  if (error instanceof GroundwellError) return error;
  return unavailable(
    "Groundwell could not be reached, or its reply was unreadable.",
    null,
    hint,
    error,
  );
}
