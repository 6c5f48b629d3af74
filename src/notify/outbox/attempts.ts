import { truncate } from "../../shared/format.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import type { Delivery } from "./delivery.ts";
import { describeFailure, RateLimitError, RefusedError, SetupError } from "./send-errors.ts";

export const REQUEST_TIMEOUT_MS = 10 * SECOND_MS;
/** How long a try is left alone, should its process die or hand over: a look for the last try, and then the send. */
export const LEASE_MS = 3 * REQUEST_TIMEOUT_MS;
const FIRST_BACK_OFF_MS = 2 * SECOND_MS;
const LONGEST_BACK_OFF_MS = 5 * MINUTE_MS;
/** GitHub's longest honest pause is an hour. A longer one is more likely a mistake than a wish. */
const LONGEST_PAUSE_MS = HOUR_MS;
const MINOR_ATTEMPTS = 4;

export function begun(delivery: Delivery, now: number): Delivery {
  return { ...delivery, attempts: delivery.attempts + 1, dueAt: now + LEASE_MS };
}

export function sent(delivery: Delivery, now: number): Delivery {
  return { ...delivery, state: "sent", finishedAt: now, error: null, mend: null };
}

export function afterFailure(delivery: Delivery, failure: unknown, now: number): Delivery {
  const mend = failure instanceof SetupError ? failure.mend : null;
  const noted = { ...delivery, error: truncate(describeFailure(failure), 500), mend };
  const isSpent = delivery.isMinor && (mend !== null || delivery.attempts >= MINOR_ATTEMPTS);
  if (failure instanceof RefusedError || isSpent) return { ...noted, state: "failed", finishedAt: now };
  if (mend !== null) return { ...noted, state: "blocked", dueAt: now + LONGEST_BACK_OFF_MS };
  const backOffMs = Math.min(FIRST_BACK_OFF_MS * 2 ** (delivery.attempts - 1), LONGEST_BACK_OFF_MS);
  return { ...noted, state: "pending", dueAt: now + Math.max(backOffMs, pauseAfter(failure)) };
}

/** How long the whole destination is to be left alone. */
export function pauseAfter(failure: unknown): number {
  return failure instanceof RateLimitError ? Math.min(failure.waitMs, LONGEST_PAUSE_MS) : 0;
}

/** Of one destination's deliveries, the one to try now: news before edits, and none ahead of its subject's earlier ones. */
export function nextDue(waiting: readonly Delivery[], now: number): Delivery | undefined {
  const inOrder = waiting.toSorted((a, b) => a.createdAt - b.createdAt || a.sequence - b.sequence);
  const heldSubjects = new Set<string>();
  let minor: Delivery | undefined;
  for (const delivery of inOrder) {
    const isDue = delivery.dueAt <= now && !heldSubjects.has(delivery.subject);
    if (isDue && !delivery.isMinor) return delivery;
    if (isDue) minor ??= delivery;
    if (!delivery.isMinor) heldSubjects.add(delivery.subject);
  }
  return minor;
}
