import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import type { CallChecks } from "../model/reasoning.ts";
import type { RecordKind } from "../model/record-kind.ts";
import { HOUR_MS } from "../shared/time.ts";
import {
  type ChangedSession,
  changedSessions,
  loadSessionCalls,
  type StoredCall,
  saveChecks,
} from "../store/model-call-checks.ts";
import { put } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { checkSession } from "./check-session.ts";
import { type FactsOf, loadModelFacts } from "./model-rules.ts";
import type { ReasoningSettings } from "./settings.ts";

const progressSchema = z.object({
  /** Every model call written before this has been checked. */
  watermark: z.number(),
  generation: z.number(),
});

const PROGRESS: RecordKind<z.infer<typeof progressSchema>> = {
  name: "model_call_check_progress",
  schema: progressSchema,
  id: () => "model_calls",
};

/** Session ids are long, and a ClickHouse server bounds the length of a parameter. */
const SESSIONS_PER_BATCH = 400;
const CALLS_PER_BATCH = 10_000;
const CHECKS_PER_TURN = 50;

export interface ReasoningDependencies {
  config: ReasoningSettings;
  store: Store;
}

/** Checks every stored model call that has not been checked, and again those that a late one may bear on. */
export async function checkReasoningHistory(
  { store: { db, records }, config }: ReasoningDependencies,
  factsOf?: FactsOf,
): Promise<void> {
  const progress = (await records.get(PROGRESS, "model_calls")) ?? { watermark: 0, generation: 0 };
  const watermark = await db.settledAt();
  // If the clock was set back, the latest rows bear times before the stored watermark.
  const sessions = await changedSessions(db, watermark < progress.watermark ? watermark - HOUR_MS : progress.watermark);
  if (sessions.length === 0) return;

  const facts = factsOf ?? loadModelFacts(config.reasoning.models);
  const generation = Math.max(watermark, progress.generation + 1);
  for (const batch of inBatches(sessions)) {
    const calls = new Map(batch.map(({ sessionId }): [string, StoredCall[]] => [sessionId, []]));
    for (const call of await loadSessionCalls(db, batch)) calls.get(call.sessionId)?.push(call);
    const checks: (CallChecks & { call: StoredCall })[] = [];
    for (const { sessionId, from } of batch) {
      for (const check of checkSession(calls.get(sessionId) ?? [], facts, from)) {
        // An import can bring long sessions by the thousand, and this process also answers requests.
        if (checks.push(check) % CHECKS_PER_TURN === 0) await nextTurn();
      }
    }
    await saveChecks(db, checks, generation);
  }
  await records.save(put(PROGRESS, { watermark, generation }));
}

function* inBatches(sessions: readonly ChangedSession[]): Generator<ChangedSession[]> {
  let [batch, calls]: [ChangedSession[], number] = [[], 0];
  for (const session of sessions) {
    batch.push(session);
    calls += session.calls;
    if (batch.length < SESSIONS_PER_BATCH && calls < CALLS_PER_BATCH) continue;
    yield batch;
    [batch, calls] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
