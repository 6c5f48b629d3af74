import { z } from "zod";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import { listFailures, storedCallSchema } from "../store/calls.ts";
import { type Group, groupSchema, groupShareSchema, listGroupCounts, listGroupShares } from "../store/groups.ts";
import { DECISIONS, MERGES } from "../store/groups-state.ts";
import type { Store } from "../store/store.ts";

const SAMPLES = 10;
/** Samples are picked from this many of the newest failures. */
const CANDIDATES = 100;
const MAX_POINTS = 200;
const STEPS_MS = [MINUTE_MS, 5 * MINUTE_MS, 15 * MINUTE_MS, HOUR_MS, 6 * HOUR_MS, DAY_MS];

export const groupDetailSchema = z.object({
  group: groupSchema.describe("With the figures of its whole life, whatever the range"),
  decision: z
    .object({ errorClass: z.string(), note: z.string(), decidedAt: z.iso.datetime() })
    .nullable()
    .describe("The class that a user gave it"),
  mergedInto: z.string().nullable().describe("The group that takes its errors now, if only old totals are left here"),
  stepMs: z.number(),
  series: z.array(z.object({ time: z.iso.datetime(), count: z.number() })).describe("Steps with no call are left out"),
  byModel: z.array(groupShareSchema),
  byVersion: z.array(groupShareSchema),
  samples: z.array(storedCallSchema).describe("The newest failures, from as many sessions as there are"),
});
export type GroupDetail = z.infer<typeof groupDetailSchema>;

export const errorClassSchema = z.object({
  name: z.string(),
  description: z.string(),
  expected: z.boolean(),
  builtIn: z.boolean(),
});
export type ErrorClassInfo = z.infer<typeof errorClassSchema>;

export async function describeGroup({ db, records }: Store, group: Group, asked: TimeRange): Promise<GroupDetail> {
  const [firstSeen, lastSeen] = [Date.parse(group.firstSeen), Date.parse(group.lastSeen)];
  const life = { from: Math.max(asked.from, firstSeen), to: Math.min(asked.to, lastSeen + 1), groupId: group.id };
  const spanMs = asked.to - asked.from;
  const stepMs = STEPS_MS.find((step) => spanMs / step <= MAX_POINTS) ?? 7 * DAY_MS;
  const [newest, shares, series, decision, merge] = await Promise.all([
    listFailures(db, life, { limit: CANDIDATES, offset: 0 }),
    listGroupShares(db, group, asked),
    listGroupCounts(db, life, stepMs),
    records.get(DECISIONS, group.id),
    records.get(MERGES, group.id),
  ]);
  // One session that retried a hundred times would otherwise be all that is shown.
  const firsts = newest.filter((call, at) => newest.findIndex(({ sessionId }) => sessionId === call.sessionId) === at);
  const picked = new Set([...new Set([...firsts, ...newest])].slice(0, SAMPLES));
  return {
    group,
    decision: decision?.errorClass
      ? { errorClass: decision.errorClass, note: decision.note, decidedAt: iso(decision.decidedAt) }
      : null,
    mergedInto: merge?.intoId ?? null,
    stepMs,
    series,
    ...shares,
    samples: newest.filter((call) => picked.has(call)),
  };
}
