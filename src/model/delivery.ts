import { z } from "zod";
import { stableId } from "../shared/digest.ts";
import { truncate } from "../shared/format.ts";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import type { RecordKind } from "./record-kind.ts";

/** A notification that could not be delivered in a day is no longer worth sending. */
export const NOTICE_LIFETIME_MS = DAY_MS;
export const REQUEST_TIMEOUT_MS = 10 * SECOND_MS;
/** How long a try is left alone, should its process die or hand over: a search for the last try, and then the send. */
export const LEASE_MS = 3 * REQUEST_TIMEOUT_MS;
const MIN_BACK_OFF_MS = 2 * SECOND_MS;
const MAX_BACK_OFF_MS = 5 * MINUTE_MS;
/** GitHub asks for an hour at most. A longer pause is more likely a mistake. */
export const MAX_PAUSE_MS = HOUR_MS;
const MAX_MINOR_ATTEMPTS = 4;

/** One message to one destination. An alert's text and a brief are built from the store at the moment of sending. */
const deliverySchema = z.object({
  id: z.string(),
  destination: z.string(),
  /** Deliveries on one subject leave in the order they were made. */
  subject: z.string().describe("An alert's incidentId, or the id of a repair or a sweep"),
  sequence: z.number(),
  reason: z.string().describe("Such as opened, escalated, resolved, or a repair's filed, verified and reopened"),
  /** An update on a repair: our own text, which may name a version or a link. */
  note: z.object({ repairId: z.string(), text: z.string(), url: z.string().nullable() }).nullable(),
  /** An edit or a picture, which tells nothing new. It is forgotten once it has ended. */
  isMinor: z.boolean(),
  state: z
    .enum(["pending", "blocked", "sent", "failed"])
    .describe("`blocked` waits for someone to fix the setup; `failed` will not be tried again"),
  isDropped: z
    .boolean()
    .default(false)
    .describe(
      "It ended as `sent` with no message, since its alert was already over, or its agent had to wait after all",
    ),
  createdAt: z.number(),
  expiresAt: z.number().nullable(),
  /** Counted before each try. Above one, an earlier try may have arrived without our knowing. */
  attempts: z.number(),
  dueAt: z.number(),
  finishedAt: z.number().nullable(),
  error: z.string().nullable(),
  mend: z.string().nullable().describe("What to do about the error"),
});
export type Delivery = z.infer<typeof deliverySchema>;

export const DELIVERY: RecordKind<Delivery> = {
  name: "delivery",
  schema: deliverySchema,
  id: ({ id }) => id,
  time: ({ createdAt }) => createdAt,
  isActive: ({ finishedAt }) => finishedAt === null,
};

type Message = Pick<Delivery, "destination" | "subject" | "sequence" | "reason"> &
  Partial<Pick<Delivery, "note" | "isMinor" | "expiresAt">>;

/** The id depends on the message alone, so two evaluators that decide the same thing make one delivery. */
export function newDelivery(message: Message, now: number): Delivery {
  const { destination, subject, sequence, reason, note } = message;
  const id = stableId(destination, subject, sequence, reason, note?.repairId ?? null);
  const progress = { attempts: 0, isDropped: false, dueAt: now, finishedAt: null, error: null, mend: null };
  return { id, note: null, isMinor: false, expiresAt: null, ...message, state: "pending", createdAt: now, ...progress };
}

export interface SendFailure {
  error: string;
  /** What to fix, when nothing will arrive until the setup is fixed. */
  remedy: string | null;
  /** The destination will never take this message. */
  isRefused: boolean;
  /** How long the whole destination asked to be left alone. */
  pauseMs: number;
}

export function startAttempt(delivery: Delivery, now: number): Delivery {
  return { ...delivery, attempts: delivery.attempts + 1, dueAt: now + LEASE_MS };
}

export function afterSuccess(delivery: Delivery, now: number): Delivery {
  return { ...delivery, state: "sent", finishedAt: now, error: null, mend: null };
}

export function afterFailure(delivery: Delivery, failure: SendFailure, now: number): Delivery {
  const { error, remedy, isRefused, pauseMs } = failure;
  const noted = { ...delivery, error: truncate(error, 500), mend: remedy };
  const isExhausted = delivery.isMinor && (remedy !== null || delivery.attempts >= MAX_MINOR_ATTEMPTS);
  if (isRefused || isExhausted) return { ...noted, state: "failed", finishedAt: now };
  if (remedy !== null) return { ...noted, state: "blocked", dueAt: now + MAX_BACK_OFF_MS };
  const backOffMs = Math.min(MIN_BACK_OFF_MS * 2 ** (delivery.attempts - 1), MAX_BACK_OFF_MS);
  return { ...noted, state: "pending", dueAt: now + Math.max(backOffMs, pauseMs) };
}

/** Its attempts stay counted, since one of them may have arrived. */
export function triedAgain(delivery: Delivery, now: number): Delivery {
  return { ...delivery, state: "pending", dueAt: now, finishedAt: null, error: null, mend: null };
}

/** The failure that stands in for a try, once the delivery is too old to send. */
export function expiryOf({ expiresAt, error }: Delivery, now: number): SendFailure | undefined {
  if (expiresAt === null || now < expiresAt) return undefined;
  return { error: `too old to send${error ? `, after: ${error}` : ""}`, remedy: null, isRefused: true, pauseMs: 0 };
}

/** One that never expires, such as a comment, waits for its destination to come back, and does not count as failing. */
export function afterDestinationRemoved(delivery: Delivery, now: number): Delivery {
  if (delivery.expiresAt !== null)
    return { ...delivery, state: "failed", finishedAt: now, error: "it is no longer set up", mend: null };
  return delivery.error === null ? delivery : { ...delivery, state: "pending", error: null, mend: null };
}

/** Of one destination's deliveries, the one to try now: minor ones last, and none ahead of its subject's earlier ones. */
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

export const deliveryViewSchema = deliverySchema
  .omit({ sequence: true, note: true, isMinor: true, expiresAt: true, dueAt: true })
  .extend({ createdAt: z.iso.datetime(), finishedAt: z.iso.datetime().nullable() });
export type DeliveryView = z.infer<typeof deliveryViewSchema>;

export function viewOfDelivery({ createdAt, finishedAt, ...delivery }: Delivery): DeliveryView {
  const times = { createdAt: iso(createdAt), finishedAt: finishedAt === null ? null : iso(finishedAt) };
  return deliveryViewSchema.parse({ ...delivery, ...times });
}
