import type { Schemas } from "./types.js";

/** Every failure but an abort. */
export class GroundwellError extends Error {
  override readonly name = "GroundwellError";
  /** For programs, such as `not_found` or `rate_limited`. */
  readonly code: string;
  /** How to fix it. */
  readonly hint: string | null;
  /** Null if no reply came, or if the failure came in the middle of a stream. */
  readonly status: number | null;

  constructor(detail: Schemas["ErrorDetail"], status: number | null = null, cause?: unknown) {
    super(detail.message, { cause });
    this.code = detail.code;
    this.hint = detail.hint;
    this.status = status;
  }
}

export function unavailable(message: string, status: number | null = null, cause?: unknown) {
  const hint = "Check the functions' URL and, for a web page, GROUNDWELL_CORS_ORIGINS.";
  return new GroundwellError({ code: "unavailable", message, hint }, status, cause);
}

/** What to throw for an error of `fetch` or of reading a reply. */
export function failure(error: unknown, signal: AbortSignal | undefined): unknown {
  if (signal?.aborted) return signal.reason;
  if (error instanceof GroundwellError) return error;
  return unavailable("Groundwell could not be reached, or its reply was unreadable.", null, error);
}
