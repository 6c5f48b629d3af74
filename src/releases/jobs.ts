import { STORED_VERDICT } from "../model/stored-verdict.ts";
import { sumOf } from "../shared/group-by.ts";
import type { Job } from "../shared/job.ts";
import { MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { changeStamp } from "../store/record-changes.ts";
import { put } from "../store/records.ts";
import { Comparisons } from "./comparisons.ts";
import { listFleets } from "./fleet.ts";
import type { ReleaseDependencies } from "./settings.ts";

/** With fewer calls than this, a fleet's releases are judged about as quickly as a stored verdict is read. */
const MIN_CALLS = 20_000;
/** The first page of the list, and the canaries that it depends on. Older ones keep what was stored in their time. */
const LATEST_RELEASES = 12;
/** A release that still gets calls is judged again after this long, or after `busyFactor` times as long as that took. */
const AGAIN = { afterMs: 2 * MINUTE_MS, busyFactor: 20 };

/** Stores one verdict that is missing or out of date. False when there is none, and true also while one must wait. */
export async function storeNextVerdict(dependencies: ReleaseDependencies, now: number, maxAgeMs = 0): Promise<boolean> {
  const comparisons = Comparisons.of(dependencies);
  let isWaiting = false;
  for (const fleet of await listFleets(dependencies.store)) {
    if (fleet.rollouts.length < 2 || sumOf([...fleet.totals.values()], (calls) => calls) < MIN_CALLS) continue;
    for (const rollout of fleet.rollouts.slice(-LATEST_RELEASES)) {
      const stored = await comparisons.stored(fleet, rollout, now, maxAgeMs);
      isWaiting ||= stored?.isCurrent === false;
      if (stored) continue;
      await dependencies.store.records.save(put(STORED_VERDICT, await comparisons.judge(fleet, rollout, now)));
      return true;
    }
  }
  return isWaiting;
}

/** Judging a large release takes seconds, which a page should not wait for. */
export function releaseJobs(dependencies: ReleaseDependencies): Job[] {
  let doneAt: string | undefined;
  let lastMs = 0;
  async function run(now: number): Promise<void> {
    const stamp = await changeStamp(dependencies.store.db, ["tool_hours", "model_call_checks"]);
    if (stamp === doneAt) return;
    const began = performance.now();
    const hasMore = await storeNextVerdict(dependencies, now, Math.max(AGAIN.afterMs, AGAIN.busyFactor * lastMs));
    doneAt = hasMore ? undefined : stamp;
    lastMs = Math.max(lastMs * 0.9, performance.now() - began);
  }
  return [{ name: "release-verdicts", everyMs: 30 * SECOND_MS, busyShare: 0.1, run }];
}
