import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { RecordKind } from "../model/record-kind.ts";
import type { Job } from "../shared/job.ts";
import { iso, SECOND_MS } from "../shared/time.ts";
import { deleteEvents, minutesOf, refusedEventsOf, relatedSessions, tracesOf } from "../store/erase.ts";
import { dropReplacedRows, purgeDisk, purgeReplicas } from "../store/purge.ts";
import { put, remove } from "../store/records.ts";
import { REFUSED_EVENT } from "../store/refused-events.ts";
import { replicaStatus } from "../store/replicas.ts";
import { EVENT_TABLES } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { tracesInUse } from "../store/traces.ts";
import { ERASURE_KIND, readMentions, type ScrubDependencies, scrubbedRecords } from "./scrub-records.ts";

export const erasureViewSchema = z.object({
  id: z.string(),
  requestedAt: z.iso.datetime(),
  finishedAt: z.iso.datetime().nullable(),
  events: z.number().describe("How many have been erased"),
  replicasDown: z
    .array(z.string())
    .optional()
    .describe("The ClickHouse replicas that must return, or be dropped, before it can finish"),
});
export type ErasureView = z.infer<typeof erasureViewSchema>;

/** Whom it is about is kept only until it is finished. */
const erasureSchema = erasureViewSchema.extend({
  userHash: z.string().nullable(),
  sessions: z.array(z.string()),
  minutes: z.array(z.number()),
  traces: z.array(z.string()).default([]),
  /** All that is left is for the other replicas to follow. */
  awaitsReplicas: z.boolean().optional(),
});
export type Erasure = z.infer<typeof erasureSchema>;

/** The api role writes the request, and from then on only the evaluator writes it. */
export const ERASURE: RecordKind<Erasure> = {
  name: ERASURE_KIND,
  schema: erasureSchema,
  id: ({ id }) => id,
  time: ({ requestedAt }) => Date.parse(requestedAt),
  isActive: ({ finishedAt }) => finishedAt === null,
};

export interface ErasureDependencies extends ScrubDependencies {
  completeUpTo(): Promise<number>;
}

/** A replica that has just returned can take hours, and neither new erasures nor a shutdown should wait for it. */
const REPLICA_WAIT_MS = 3 * SECOND_MS;

export function erasureJob(dependencies: ErasureDependencies): Job {
  const { db, records } = dependencies.store;
  const listOpen = (): Promise<Erasure[]> => records.list(ERASURE, { activeOnly: true });
  /** Gives the ids of the erasures that it holds for: those that were carried out before it began. */
  let purging: Promise<string[]> | undefined;

  async function run(now: number): Promise<void> {
    const open = await listOpen();
    if (open.length === 0) return;
    const { down, delayMs } = await replicaStatus(db);
    // Events that are still in Kafka, or only on other replicas, would arrive after their erasure.
    const completeUpTo = (await dependencies.completeUpTo()) - delayMs;
    const due = open.filter((one) => !one.awaitsReplicas && Date.parse(one.requestedAt) <= completeUpTo);
    if (due.length > 0) await carryOut(dependencies, due, now);
    if (!db.isReplicated) return;

    const current = await listOpen();
    const outdated = current.filter(({ replicasDown = [] }) => replicasDown.join() !== down.join());
    const replicasDown = down.length > 0 ? down : undefined;
    await records.saveAll(outdated.map((erasure) => put(ERASURE, { ...erasure, replicasDown })));
    if (down.length === 0) await finishOnReplicas(current, now);
  }

  async function finishOnReplicas(open: readonly Erasure[], now: number): Promise<void> {
    const awaiting = open.filter(({ awaitsReplicas }) => awaitsReplicas);
    if (awaiting.length === 0) return;
    purging ??= purgeReplicas(db).then(() => awaiting.map(({ id }) => id));
    const ids = await Promise.race([purging, sleep(REPLICA_WAIT_MS, undefined, { ref: false })]).catch((error) => {
      purging = undefined;
      throw error;
    });
    if (!ids) return;
    purging = undefined;
    const purged = awaiting.filter(({ id }) => ids.includes(id));
    await records.saveAll(purged.map((erasure) => put(ERASURE, finished(erasure, now))));
  }

  return { name: "erasure", everyMs: 5 * SECOND_MS, run };
}

function finished(erasure: Erasure, now: number): Erasure {
  return { ...erasure, finishedAt: iso(now), awaitsReplicas: undefined, replicasDown: undefined };
}

/** Each step can be done again after a crash. */
async function carryOut(dependencies: ScrubDependencies, due: readonly Erasure[], now: number): Promise<void> {
  const { db, records } = dependencies.store;
  const erasures: Erasure[] = [];
  for (const erasure of due) erasures.push(await eraseEvents(dependencies.store, erasure));
  await eraseTraces(dependencies, [...new Set(erasures.flatMap(({ traces }) => traces))]);

  const anonymous = erasures.map((erasure) => ({ ...erasure, userHash: null, sessions: [], minutes: [], traces: [] }));
  await records.saveAll(anonymous.map((erasure) => put(ERASURE, erasure)));
  await dropReplacedRows(db, ["records", "tool_minutes", "tool_hours"]);
  await purgeDisk(db);
  const next = anonymous.map((one) => (db.isReplicated ? { ...one, awaitsReplicas: true } : finished(one, now)));
  await records.saveAll(next.map((erasure) => put(ERASURE, erasure)));
}

/** Goes on until a pass finds nothing, since a correction that was under way can write a row again. */
async function eraseEvents(store: Store, erasure: Erasure): Promise<Erasure> {
  const { db, records, rollups } = store;
  const sessions = await relatedSessions(db, erasure);
  const target = { userHash: erasure.userHash, sessions };
  const minutes = [...new Set([...erasure.minutes, ...(await minutesOf(db, target))])];
  const traces = [...new Set([...erasure.traces, ...sessions, ...(await tracesOf(db, target))])];
  const refused = (await refusedEventsOf(db, target)).map((id) => remove(REFUSED_EVENT, id));
  // Once the rows are gone, nothing else says which totals to count again after a crash, or what to look for.
  await records.saveAll([put(ERASURE, { ...erasure, sessions, minutes, traces }), ...refused]);
  const found = await deleteEvents(db, target);
  await rollups.recompute(minutes);

  const events = EVENT_TABLES.reduce((sum, table) => sum + (found[table] ?? 0), erasure.events);
  const next = { ...erasure, sessions, minutes: [], traces, events };
  return Object.keys(found).length > 0 ? eraseEvents(store, next) : next;
}

/** Takes out of the records whichever of the traces no other event has. */
async function eraseTraces(
  { store, withJobsStopped }: ScrubDependencies,
  candidates: readonly string[],
): Promise<void> {
  if (candidates.length === 0) return;
  const [checked, unused] = [new Set<string>(), new Set<string>()];
  async function checkMentioned(): Promise<void> {
    const mentions = await readMentions(store);
    const mentioned = candidates.filter((trace) => !checked.has(trace) && mentions.mayHold(trace));
    const inUse = await tracesInUse(store.db, mentioned, { sql: "true", params: {} });
    for (const trace of mentioned) checked.add(trace);
    for (const trace of mentioned) if (!inUse.has(trace)) unused.add(trace);
  }
  // The check reads every event, so it is made while alerts still run, and again only for what they saved meanwhile.
  await checkMentioned();
  await withJobsStopped(async () => {
    await checkMentioned();
    await store.records.saveAll(await scrubbedRecords(store, unused));
  });
}
