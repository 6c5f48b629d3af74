import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Delivery } from "../model/delivery.ts";
import { LEASE_MS } from "../model/delivery.ts";
import type { RecordKind } from "../model/record-kind.ts";
import { put, type RecordChange, type Records, remove } from "../store/records.ts";

const claimSchema = z.object({ id: z.string(), at: z.number() });
const CLAIM: RecordKind<z.infer<typeof claimSchema>> = {
  name: "delivery_claim",
  schema: claimSchema,
  id: ({ id }) => id,
};

/**
 * Keeps two evaluators that overlap from sending on one subject at once. The store has no compare-and-set, so each
 * writes a claim of its own and then looks for others: of two that race, at least one sees the other and stands back.
 * Gives the changes that release the claim, or undefined when another holds it.
 */
export async function claim(
  records: Records,
  { destination, subject }: Delivery,
  now: number,
): Promise<RecordChange[] | undefined> {
  const idPrefix = `${destination}/${subject}/`;
  const own = { id: idPrefix + randomUUID(), at: now };
  await records.save(put(CLAIM, own));
  const claims = await records.list(CLAIM, { idPrefix });
  if (claims.every(({ id, at }) => id === own.id || Math.abs(now - at) >= LEASE_MS)) {
    return claims.map(({ id }) => remove(CLAIM, id));
  }
  await records.save(remove(CLAIM, own.id));
  return undefined;
}
