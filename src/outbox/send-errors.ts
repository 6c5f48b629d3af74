import { MAX_PAUSE_MS, type SendFailure } from "../model/delivery.ts";
import { messageOf } from "../shared/errors.ts";
import { SECOND_MS } from "../shared/time.ts";

// A send that throws anything else is tried again after a back-off, since the fault may be temporary.

/** Nothing will arrive until someone fixes the setup, such as a token or a channel. The delivery waits for that. */
export class SetupError extends Error {
  readonly remedy: string;

  constructor(message: string, remedy: string) {
    super(message);
    this.remedy = remedy;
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

/** The clock of the server that answered, so that ours being off does not matter. */
export const serverTime = (dateHeader: string | null | undefined): number => Date.parse(dateHeader ?? "") || Date.now();

/** `Retry-After` is a number of seconds or a date. */
export function retryAfterMs(header: string | null | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const waitMs = /^\d+$/.test(header) ? Number(header) * SECOND_MS : Date.parse(header) - now;
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}

/** fetch says only "fetch failed", and keeps the reason in a cause, which SDKs wrap again. */
function describeFailure(error: unknown): string {
  const cause = error instanceof Error ? (error.cause ?? (error as { original?: unknown }).original) : undefined;
  return cause instanceof Error ? describeFailure(cause) : messageOf(error);
}

export function toSendFailure(error: unknown): SendFailure {
  return {
    error: describeFailure(error),
    remedy: error instanceof SetupError ? error.remedy : null,
    isRefused: error instanceof RefusedError,
    pauseMs: error instanceof RateLimitError ? Math.min(error.waitMs, MAX_PAUSE_MS) : 0,
  };
}
