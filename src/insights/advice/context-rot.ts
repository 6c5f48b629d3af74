import type { ContextRot, GroupRot } from "../../model/advice.ts";
import { clusteredShare, NO_MOMENTS } from "../../shared/estimate.ts";
import type { TimeRange } from "../../shared/time.ts";
import type { Database } from "../../store/database.ts";
import { listRotTotals, type RotSample, type RotTotals } from "../../store/insights/context-rot.ts";
import type { InsightFilter } from "../../store/insights/scope.ts";

const GROUPS_SHOWN = 20;

/** What each group's failures in some sessions cost the model afterwards, and under `failed` all of them together. */
export async function contextRotOfGroups(
  db: Database,
  sample: RotSample,
  { from, to }: TimeRange,
): Promise<Map<string, GroupRot>> {
  const totals = await listRotTotals(db, { from, to }, sample);
  return new Map(totals.map((total) => [total.subject, groupRot(total)]));
}

export async function readContextRot(db: Database, filter: InsightFilter): Promise<ContextRot> {
  const totals = await listRotTotals(db, filter);
  const [failed, ok] = ["failed", "ok"].map((name) => totals.find(({ subject }) => subject === name));
  const failsAfterFailure = clusteredShare(failed?.next ?? NO_MOMENTS);
  const failsAfterSuccess = clusteredShare(ok?.next ?? NO_MOMENTS);
  const groups = totals.filter((total) => total !== failed && total !== ok);
  return {
    failures: failed?.calls ?? 0,
    tokensLeft: failed?.tokensLeft ?? 0,
    tokensReread: failed?.tokensReread ?? 0,
    failsAfterFailure,
    failsAfterSuccess,
    timesLikelier:
      failsAfterFailure.value !== null && failsAfterSuccess.value
        ? failsAfterFailure.value / failsAfterSuccess.value
        : null,
    groups: groups.slice(0, GROUPS_SHOWN).map(groupRot),
    moreGroups: Math.max(0, groups.length - GROUPS_SHOWN),
  };
}

function groupRot({ subject, calls, next, ...rest }: RotTotals): GroupRot {
  return { groupId: subject, ...rest, failures: calls, nextCallFails: clusteredShare(next) };
}
