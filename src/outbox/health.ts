import { z } from "zod";
import { DELIVERY, type Delivery } from "../model/delivery.ts";
import type { RecordKind } from "../model/record-kind.ts";
import { HOUR_MS, iso, MINUTE_MS } from "../shared/time.ts";
import type { Records } from "../store/records.ts";

/** A few failed tries in a row are normal for an outside service. */
const GRACE_MS = 5 * MINUTE_MS;
const FAILURE_SHOWN_MS = HOUR_MS;

export const failingSchema = z.object({
  destination: z.string(),
  waiting: z.number().describe("Deliveries that have yet to reach it"),
  since: z.iso.datetime(),
  error: z.string(),
  mend: z.string().nullable(),
});
export type FailingDestination = z.infer<typeof failingSchema>;

const pollFailureSchema = z.object({ destination: z.string(), at: z.number(), error: z.string(), mend: z.string() });

/** A destination that cannot be read, as when a token has expired. Polls renew it, so it lapses once that is fixed. */
export const POLL_FAILURE: RecordKind<z.infer<typeof pollFailureSchema>> = {
  name: "poll_fault",
  schema: pollFailureSchema,
  id: ({ destination }) => destination,
  time: ({ at }) => at,
};

/** Those that are blocked or cannot be read, have failed for five minutes, or refused their latest message within the hour. */
export async function failingDestinations(records: Records, now: number): Promise<FailingDestination[]> {
  const waiting = await records.list(DELIVERY, { activeOnly: true });
  const recent = await records.list(DELIVERY, { from: now - FAILURE_SHOWN_MS });
  const unread = await records.list(POLL_FAILURE, { from: now - GRACE_MS });
  const names = new Set([...waiting, ...recent, ...unread].map(({ destination }) => destination));
  return [...names].flatMap((destination) => {
    const isOwn = (delivery: Delivery): boolean => delivery.destination === destination && !delivery.isMinor;
    const own = waiting.filter(isOwn);
    const stuck = own.findLast(({ state, error, createdAt }) => {
      return state === "blocked" || (error !== null && now - createdAt >= GRACE_MS);
    });
    const latest = recent.find((delivery) => isOwn(delivery) && delivery.finishedAt !== null);
    const refused = latest?.state === "failed" ? latest : undefined;
    const fault = stuck ?? unread.find((one) => one.destination === destination) ?? refused;
    if (!fault?.error) return [];
    const since = iso("at" in fault ? fault.at : fault.createdAt);
    return [{ destination, waiting: own.length, since, error: fault.error, mend: fault.mend }];
  });
}
