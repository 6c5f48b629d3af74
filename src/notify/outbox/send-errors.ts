import { messageOf } from "../../shared/errors.ts";
import { SECOND_MS } from "../../shared/time.ts";

// A send that throws anything else is tried again after a back-off, since it may have met a passing fault.

/** Nothing will arrive until someone mends the setup, such as a token or a channel. The delivery waits for that. */
export class SetupError extends Error {
  readonly mend: string;

  constructor(message: string, mend: string) {
    super(message);
    this.mend = mend;
  }
}

/** The destination will never take this one message. */
export class RefusedError extends Error {}

/** The destination asked for a pause, which holds for all of its deliveries. */
export class RateLimitError extends Error {
  readonly waitMs: number;

  constructor(message: string, waitMs: number) {
    super(message);
    this.waitMs = waitMs;
  }
}

/** `Retry-After` is a number of seconds or a date. */
export function retryAfterMs(header: string | null | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const waitMs = /^\d+$/.test(header) ? Number(header) * SECOND_MS : Date.parse(header) - now;
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}

/** fetch says only "fetch failed", and keeps the reason in a cause, which SDKs wrap again. */
export function describeFailure(error: unknown): string {
  const cause = error instanceof Error ? (error.cause ?? (error as { original?: unknown }).original) : undefined;
  return cause instanceof Error ? describeFailure(cause) : messageOf(error);
}
