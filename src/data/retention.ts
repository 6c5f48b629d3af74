import { VERSION_DIMENSION } from "../model/alert.ts";
import type { Job } from "../shared/job.ts";
import { HOUR_MS } from "../shared/time.ts";
import { dropFinishedMutations, dropReplacedRows, purgeDisk } from "../store/purge.ts";
import { expire, type Retention, rawHorizon } from "../store/retention.ts";
import { listLabelTraces, tracesInUse } from "../store/traces.ts";
import { ERASED } from "./scrub.ts";
import { readMentions, type ScrubDependencies, scrubbedRecords } from "./scrub-records.ts";

export interface RetentionDependencies extends ScrubDependencies {
  config: { retention: Retention };
}

export function retentionJob(dependencies: RetentionDependencies): Job {
  const { store, config } = dependencies;
  let scrubbedUpTo: number | undefined;
  async function run(now: number): Promise<void> {
    const horizon = rawHorizon(config.retention, now);
    if (horizon !== scrubbedUpTo) {
      // First, since once the events are gone nothing says what their labels were.
      await scrubExpiringLabels(dependencies, horizon);
      // Erasures by an earlier version left theirs behind.
      await dropFinishedMutations(store.db);
      scrubbedUpTo = horizon;
    }
    await expire(store, config.retention, now);
  }
  return { name: "retention", everyMs: HOUR_MS, run };
}

/** Alerts and repairs outlast the events, but a label's value may name a person, so it goes with its last event. */
async function scrubExpiringLabels({ store, withJobsStopped }: ScrubDependencies, horizon: number): Promise<void> {
  const { db, records } = store;
  const expiring = { sql: "receivedAt < fromUnixTimestamp64Milli({horizon:Int64})", params: { horizon } };
  const mentions = await readMentions(store);
  const ofEvents = (await listLabelTraces(db, expiring, (name) => mentions.mayHold(name))).filter((trace) =>
    mentions.mayHold(trace),
  );
  // Their events may have gone before now, under an earlier version.
  const suspects = [...mentions.suspects].filter(
    ([, { name, value }]) => name !== VERSION_DIMENSION && value !== "" && value !== ERASED,
  );

  const candidates = [...ofEvents, ...suspects.map(([, { value }]) => value)];
  const inUse = await tracesInUse(db, candidates, { ...expiring, sql: `NOT (${expiring.sql})` });
  const traces = new Set(candidates.filter((trace) => !inUse.has(trace)));
  for (const [pair, { value }] of suspects) if (traces.has(value)) traces.add(pair);

  if ((await scrubbedRecords(store, traces)).length === 0) return;
  await withJobsStopped(async () => records.saveAll(await scrubbedRecords(store, traces)));
  await dropReplacedRows(db, ["records"]);
  await purgeDisk(db);
}
