import { ERROR_GROUP, type Problem } from "../../model/repair.ts";
import { counted, formatPercent } from "../../shared/format.ts";
import type { PastTraffic } from "../measure.ts";
import { mustVanish } from "../problems.ts";
import type { RepairSettings } from "../settings.ts";
import { cleanCallsNeeded, exposedIn, rateToReach, sum } from "../verify/assess-fix.ts";
import { CALLS_WITHOUT_ALERT } from "../verify/verify.ts";

/** The test that verification will apply, in words. */
export function definitionOfFixed(
  problem: Problem,
  past: PastTraffic | undefined,
  { deployHours }: RepairSettings["verification"],
): string {
  const grace = `from ${counted(deployHours, "hour")} after the close`;
  if (!past)
    return `It does not alert in the first ${counted(CALLS_WITHOUT_ALERT, "call")} ${grace}. A later alert reopens this.`;
  const exposed = exposedIn(past.episode);
  const where = exposed.some(({ version }) => version) ? "on a harness version later than those that fail" : grace;
  const [calls, failures] = [sum(exposed, "calls"), sum(exposed, "failures")];
  if (failures === 0) return `It does not happen ${where}.`;
  if (!mustVanish(problem, past.usual)) {
    const goal = formatPercent(rateToReach(failures / calls, past.usual));
    return `The rate is clearly under ${goal} ${where}. If it is clearly above that, this is reopened.`;
  }
  const needed = counted(cleanCallsNeeded(sum(exposed, "sessions"), calls), "call");
  const otherWay = " If the error is one that the model should get, have the harness report it with an expected class.";
  return `At least ${needed} pass without this failure, ${where}. A single such failure there reopens this.${problem.kind === ERROR_GROUP ? otherWay : ""}`;
}
