import { z } from "zod";
import { HOUR_MS, iso, MINUTE_MS } from "../../shared/time.ts";
import type { Records } from "../../store/records.ts";
import { DELIVERY, type Delivery } from "./delivery.ts";

/** A few failed tries in a row are an outside service's ordinary weather. */
const PATIENCE_MS = 5 * MINUTE_MS;
const FAILURE_SHOWN_MS = HOUR_MS;

export const failingSchema = z.object({
  destination: z.string(),
  waiting: z.number().describe("Deliveries that have yet to reach it"),
  since: z.iso.datetime(),
  error: z.string(),
  mend: z.string().nullable(),
});
export type FailingDestination = z.infer<typeof failingSchema>;

/** The destinations that are blocked, have failed for five minutes, or refused their latest message within the hour. */
export async function failingDestinations(records: Records, now: number): Promise<FailingDestination[]> {
  const waiting = await records.list(DELIVERY, { activeOnly: true });
  const recent = await records.list(DELIVERY, { from: now - FAILURE_SHOWN_MS });
  const names = new Set([...waiting, ...recent].map(({ destination }) => destination));
  return [...names].flatMap((destination) => {
    const isOwn = (delivery: Delivery): boolean => delivery.destination === destination && !delivery.isMinor;
    const own = waiting.filter(isOwn);
    const stuck = own.findLast(({ state, error, createdAt }) => {
      return state === "blocked" || (error !== null && now - createdAt >= PATIENCE_MS);
    });
    const latest = recent.find((delivery) => isOwn(delivery) && delivery.finishedAt !== null);
    const fault = stuck ?? (latest?.state === "failed" ? latest : undefined);
    if (!fault?.error) return [];
    return [{ destination, waiting: own.length, since: iso(fault.createdAt), error: fault.error, mend: fault.mend }];
  });
}
