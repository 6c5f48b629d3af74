import { z } from "zod";
import type { RecordKind } from "../../model/record-kind.ts";
import { stableId } from "../../shared/digest.ts";
import { DAY_MS, iso } from "../../shared/time.ts";

/** News of an alert that could not be delivered in a day is no longer worth a message. */
export const NOTICE_LIFETIME_MS = DAY_MS;

const STATES = ["pending", "blocked", "sent", "failed"] as const;

/** It says what to tell. An alert's words and a brief are built from the store at the moment of sending. */
const deliverySchema = z.object({
  id: z.string(),
  destination: z.string(),
  /** The incident, repair or sweep that this is about. Deliveries on one subject leave in the order they were made. */
  subject: z.string(),
  sequence: z.number(),
  reason: z.string(),
  /** A repair's news: words of our own, which may name a version or a link. */
  note: z.object({ repairId: z.string(), text: z.string(), url: z.string().nullable() }).nullable(),
  /** An edit or a picture, which tells nothing new. It is forgotten once it has ended. */
  isMinor: z.boolean(),
  state: z.enum(STATES),
  createdAt: z.number(),
  expiresAt: z.number().nullable(),
  /** Counted before each try. Above one, an earlier try may have arrived without our knowing. */
  attempts: z.number(),
  dueAt: z.number(),
  finishedAt: z.number().nullable(),
  error: z.string().nullable(),
  mend: z.string().nullable(),
});
export type Delivery = z.infer<typeof deliverySchema>;

export const DELIVERY: RecordKind<Delivery> = {
  name: "delivery",
  schema: deliverySchema,
  id: ({ id }) => id,
  time: ({ createdAt }) => createdAt,
  isActive: ({ finishedAt }) => finishedAt === null,
};

type Order = Pick<Delivery, "destination" | "subject" | "sequence" | "reason"> &
  Partial<Pick<Delivery, "note" | "isMinor" | "expiresAt">>;

/** The id depends on the order alone, so two evaluators that decide the same thing make one delivery. */
export function newDelivery(order: Order, now: number): Delivery {
  const id = stableId(order.destination, order.subject, order.sequence, order.reason, order.note?.repairId ?? null);
  const progress = { attempts: 0, dueAt: now, finishedAt: null, error: null, mend: null };
  return { id, note: null, isMinor: false, expiresAt: null, ...order, state: "pending", createdAt: now, ...progress };
}

export const deliveryViewSchema = z.object({
  id: z.string(),
  destination: z.string(),
  subject: z.string().describe("An alert's incidentId, or the id of a repair or a sweep"),
  reason: z.string().describe("Such as opened, escalated, resolved, or a repair's filed, verified and reopened"),
  state: z.enum(STATES).describe("`blocked` waits for someone to mend the setup; `failed` will not be tried again"),
  createdAt: z.iso.datetime(),
  finishedAt: z.iso.datetime().nullable(),
  attempts: z.number(),
  error: z.string().nullable(),
  mend: z.string().nullable().describe("What to do about the error"),
});
export type DeliveryView = z.infer<typeof deliveryViewSchema>;

export function viewOfDelivery(delivery: Delivery): DeliveryView {
  const { id, destination, subject, reason, state, createdAt, finishedAt, attempts, error, mend } = delivery;
  const times = { createdAt: iso(createdAt), finishedAt: finishedAt === null ? null : iso(finishedAt) };
  return { id, destination, subject, reason, state, ...times, attempts, error, mend };
}
