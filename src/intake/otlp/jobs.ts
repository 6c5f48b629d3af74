import type { Job } from "../../shared/job.ts";
import { MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import { fillInLateModels } from "../../store/late-models.ts";
import { onRecordChanges } from "../../store/record-changes.ts";
import type { Store } from "../../store/store.ts";
import { CERTAINTY_PER_EVIDENCE } from "./merge-calls.ts";
import { SIDE_REQUEST_LABEL } from "./observation.ts";

/** Long enough to span a restart. Calls from a source that names no model are looked at for this long. */
const LOOK_BACK_MS = 5 * MINUTE_MS;

/** A process matches calls to models in its own memory. This finds those that a restart or another process separated. */
export function otlpJobs({ store, completeUpTo }: { store: Store; completeUpTo(): Promise<number> }): Job[] {
  async function run(): Promise<void> {
    const now = await completeUpTo();
    if (now === 0) return;
    await fillInLateModels(store.db, {
      receivedSince: now - LOOK_BACK_MS,
      certaintyBelow: CERTAINTY_PER_EVIDENCE,
      sideLabel: SIDE_REQUEST_LABEL,
    });
  }
  const runOnChanges = onRecordChanges(store.db, ["tool_calls", "model_calls"], MINUTE_MS, run);
  return [{ name: "late-models", everyMs: 10 * SECOND_MS, busyShare: 0.05, run: runOnChanges }];
}
