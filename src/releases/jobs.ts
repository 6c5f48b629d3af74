import type { Rollout } from "../detect/release/rollouts.ts";
import { STORED_VERDICT, verdictId } from "../model/stored-verdict.ts";
import { sumOf } from "../shared/group-by.ts";
import type { Job } from "../shared/job.ts";
import { MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { changeStamp } from "../store/record-changes.ts";
import { put } from "../store/records.ts";
import { Comparisons } from "./comparisons.ts";
import { type Fleet, listFleets } from "./fleet.ts";
import type { ReleaseDependencies } from "./settings.ts";

/** With fewer calls than this, a fleet's releases are judged about as quickly as a stored verdict is read. */
const MIN_CALLS = 20_000;
/** The first page of the list, and the canaries that it depends on. Older ones keep what was stored in their time. */
const LATEST_RELEASES = 12;
/** A release that still gets calls is judged again after this long, or after `busyFactor` times as long as that took. */
const AGAIN = { afterMs: 2 * MINUTE_MS, busyFactor: 20 };

/** The releases whose stored verdict is missing or out of date. One is not yet due while that is recent. */
async function listOutdated(dependencies: ReleaseDependencies, now: number, lastTries: ReadonlyMap<string, Try>) {
  const outdated: { id: string; fleet: Fleet; rollout: Rollout; isDue: boolean }[] = [];
  for (const fleet of await listFleets(dependencies.store)) {
    if (fleet.rollouts.length < 2 || sumOf([...fleet.totals.values()], (calls) => calls) < MIN_CALLS) continue;
    for (const rollout of fleet.rollouts.slice(-LATEST_RELEASES)) {
      const id = verdictId(fleet, rollout.version);
      const maxAgeMs = Math.max(AGAIN.afterMs, AGAIN.busyFactor * (lastTries.get(id)?.tookMs ?? 0));
      const stored = await Comparisons.of(dependencies).stored(fleet, rollout, now, maxAgeMs);
      if (!stored?.isCurrent) outdated.push({ id, fleet, rollout, isDue: !stored });
    }
  }
  return outdated;
}

interface Try {
  turn: number;
  tookMs: number;
}

/** Judging a large release takes seconds, which a page should not wait for. Each run stores one verdict. */
export function releaseJobs(dependencies: ReleaseDependencies): Job[] {
  const { db, records } = dependencies.store;
  const lastTries = new Map<string, Try>();
  let [turn, doneAt] = [0, ""];
  async function run(now: number): Promise<void> {
    const stamp = await changeStamp(db, ["tool_hours", "model_call_checks"]);
    if (stamp === doneAt) return;
    const outdated = await listOutdated(dependencies, now, lastTries);
    if (outdated.length === 0) doneAt = stamp;
    // In rotation, so that releases which are always due, or always fail, do not keep out the rest.
    const turnOf = ({ id }: { id: string }): number => lastTries.get(id)?.turn ?? 0;
    const [next] = outdated.filter(({ isDue }) => isDue).sort((a, b) => turnOf(a) - turnOf(b));
    if (!next) return;
    const [began, tried] = [performance.now(), { turn: ++turn, tookMs: 0 }];
    lastTries.set(next.id, tried);
    await records.save(put(STORED_VERDICT, await Comparisons.of(dependencies).judge(next.fleet, next.rollout, now)));
    tried.tookMs = performance.now() - began;
  }
  return [{ name: "release-verdicts", everyMs: 30 * SECOND_MS, busyShare: 0.1, run }];
}
