import { isUnknownGroup, type Problem } from "../../model/repair.ts";
import type { Exposure } from "../../model/repair-exposure.ts";
import { type Slice, sliceText } from "../../model/repair-slice.ts";
import { counted, formatPercent } from "../../shared/format.ts";
import type { PastTraffic } from "../measure.ts";
import { mustVanish } from "../problems.ts";
import type { RepairSettings } from "../settings.ts";
import { cleanCallsNeeded, cleanSessionsNeeded } from "../verify/assess-fix.ts";
import { rateGoal } from "../verify/rate-goal.ts";
import { CALLS_WITHOUT_ALERT } from "../verify/verify.ts";
import { inlineCode } from "./escape.ts";

const NO_SHORTCUT =
  "It is no fix if the same calls fail in another way: an error returned as a result, reworded or given an expected " +
  "class, or an empty result. A tool that is renamed or no longer called is not verified.";
const NO_BUG = "If the model should get this error, there is nothing to fix: reclass its group in toolnines.";

const graceOf = ({ deployHours }: RepairSettings["verification"]): string =>
  `from ${counted(deployHours, "hour")} after the close`;
const withSlice = (slice: Slice): string => (slice.length > 0 ? ` with ${inlineCode(sliceText(slice), 1000)}` : "");

/** For slowness and silence. */
export function definitionByAlerts(slice: Slice, settings: RepairSettings["verification"]): string {
  const calls = counted(CALLS_WITHOUT_ALERT, "successful call") + withSlice(slice);
  return `It does not alert in the first ${calls} ${graceOf(settings)}. A later alert reopens this.`;
}

/** The test that verification will apply, in Markdown. */
export function definitionOfFixed(
  problem: Problem,
  past: PastTraffic,
  { slice, episode, usual }: Exposure,
  settings: RepairSettings["verification"],
): string {
  const isVersioned = past.episode.some(({ version, failures }) => version && failures > 0);
  const where = isVersioned ? "on a harness version later than those that fail" : graceOf(settings);
  if (episode.failures === 0) return `It does not happen ${where}.`;
  const rest = [problem.errorClass !== null && NO_SHORTCUT, isUnknownGroup(problem) && NO_BUG].filter(Boolean);
  if (mustVanish(problem, past.usual)) {
    const calls = counted(cleanCallsNeeded(episode.sessions, episode.calls), "call") + withSlice(slice);
    const sessions = counted(cleanSessionsNeeded(episode), "session");
    const test = `At least ${calls}, in ${sessions} or more, pass without this failure, ${where}.`;
    return [test, "A single such failure there reopens this.", ...rest].join(" ");
  }
  const goal = rateGoal(episode, usual);
  const reason =
    goal.usual === undefined
      ? "No lower rate is on record, so that is a quarter of the present one."
      : `That is the usual ${formatPercent(goal.usual)} and a margin of ${formatPercent(goal.fixedUnder - goal.usual)}.`;
  return [
    `The rate of calls${withSlice(slice)} that fail is clearly under ${formatPercent(goal.fixedUnder)}, ${where}.`,
    reason,
    `If it is clearly over ${formatPercent(goal.failingOver)}, this is reopened.`,
    ...rest,
  ].join(" ");
}
