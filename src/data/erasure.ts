import { z } from "zod";
import type { RecordKind } from "../model/record-kind.ts";
import type { Job } from "../shared/job.ts";
import { iso, SECOND_MS } from "../shared/time.ts";
import { deleteEvents, minutesOf, relatedSessions } from "../store/erase.ts";
import { put } from "../store/records.ts";
import { EVENT_TABLES } from "../store/rows.ts";
import type { Store } from "../store/store.ts";

export const erasureViewSchema = z.object({
  id: z.string(),
  requestedAt: z.iso.datetime(),
  finishedAt: z.iso.datetime().nullable(),
  events: z.number().describe("How many have been erased"),
});
export type ErasureView = z.infer<typeof erasureViewSchema>;

/** Whom it is about is kept only until it is finished. */
const erasureSchema = erasureViewSchema.extend({
  userHash: z.string().nullable(),
  sessions: z.array(z.string()),
  minutes: z.array(z.number()),
});
export type Erasure = z.infer<typeof erasureSchema>;

/** The api role writes the request, and from then on only the evaluator writes it. */
export const ERASURE: RecordKind<Erasure> = {
  name: "erasure",
  schema: erasureSchema,
  id: ({ id }) => id,
  time: ({ requestedAt }) => Date.parse(requestedAt),
  isActive: ({ finishedAt }) => finishedAt === null,
};

interface ErasureDependencies {
  store: Store;
  completeUpTo(): Promise<number>;
}

export function erasureJobs(dependencies: ErasureDependencies): Job[] {
  const run = async (now: number): Promise<void> => {
    const waiting = await dependencies.store.records.list(ERASURE, { activeOnly: true });
    if (waiting.length === 0) return;
    // Events that are still in Kafka would arrive after their erasure.
    const completeUpTo = await dependencies.completeUpTo();
    for (const erasure of waiting) {
      if (Date.parse(erasure.requestedAt) <= completeUpTo) await carryOut(dependencies, erasure, now);
    }
  };
  return [{ name: "erasure", everyMs: 5 * SECOND_MS, run }];
}

/** Goes on until a pass finds nothing, since a correction that was under way can write a row again. */
async function carryOut(dependencies: ErasureDependencies, erasure: Erasure, now: number): Promise<void> {
  const { db, records, rollups } = dependencies.store;
  const sessions = await relatedSessions(db, erasure);
  const target = { userHash: erasure.userHash, sessions };
  const minutes = [...new Set([...erasure.minutes, ...(await minutesOf(db, target))])];
  // Once the rows are gone, nothing else says which totals to count again after a crash.
  await records.save(put(ERASURE, { ...erasure, sessions, minutes }));
  const found = await deleteEvents(db, target);
  await rollups.recompute(minutes);

  const events = EVENT_TABLES.reduce((sum, table) => sum + (found[table] ?? 0), erasure.events);
  if (Object.keys(found).length > 0) return carryOut(dependencies, { ...erasure, sessions, minutes: [], events }, now);
  await records.save(put(ERASURE, { ...erasure, finishedAt: iso(now), userHash: null, sessions: [], minutes: [] }));
}
