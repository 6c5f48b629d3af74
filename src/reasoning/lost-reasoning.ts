import { LOSS_WORDS } from "../model/reasoning.ts";
import type { Runtime } from "../service/runtime.ts";
import { counted, formatCount, formatPercent } from "../shared/format.ts";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { countChecksByVersion, listLossKinds, type Period } from "../store/model-call-trends.ts";
import { blame } from "./suspects.ts";
import type { Spell, TrendDetector } from "./trend-source.ts";

export const REASONING_DROPPED = "reasoning_dropped";

/** A quiet night proves nothing, so a spell ends only after sound requests as well as time. */
const RECOVERY_MS = HOUR_MS;
const RECOVERY_CALLS = 20;
/** Enough that a whole model is worse off, and not one odd session. */
const CRITICAL_SESSIONS = 5;
const CRITICAL_SHARE = 0.1;

/** A loss is proof and not a statistic, so one is enough to begin a spell. */
export function spellOfLosses(periods: readonly Period[], now: number): Spell | undefined {
  let spell: Period[] = [];
  let [lastLossAt, callsSince] = [0, 0];
  // A bug that strikes rarely needs as much longer a run of sound requests.
  let callsPerLoss = 0;
  const hasRecovered = (time: number): boolean =>
    time - lastLossAt > RECOVERY_MS && callsSince >= Math.max(RECOVERY_CALLS, 3 * callsPerLoss);
  let [calls, failures] = [0, 0];
  for (const period of periods) {
    if (period.failures === 0) {
      callsSince += period.calls;
      continue;
    }
    if (spell.length === 0 || hasRecovered(period.start)) [spell, calls, failures, callsSince] = [[], 0, 0, 0];
    spell.push(period);
    calls += callsSince + period.calls;
    failures += period.failures;
    [lastLossAt, callsSince, callsPerLoss] = [period.start, 0, calls / failures];
  }
  const [first] = spell;
  return first && !hasRecovered(now) ? { since: first.firstFailureAt, periods: spell } : undefined;
}

export function lostReasoning({ store: { db }, config }: Runtime): TrendDetector<Spell> {
  return {
    kind: REASONING_DROPPED,
    check: "reasoning",
    everyMs: 20 * SECOND_MS,
    periodMs: MINUTE_MS,
    lookBackMs: DAY_MS,
    screen: spellOfLosses,
    async describe(filter) {
      const cells = await countChecksByVersion(db, "reasoning", filter);
      const sum = (field: "failures" | "calls" | "sessions"): number =>
        cells.reduce((all, cell) => all + cell[field], 0);
      const [failures, calls, sessions] = [sum("failures"), sum("calls"), sum("sessions")];
      if (sessions < config.reasoning.alertAfterSessions) return undefined;
      const [kind = "dropped"] = await listLossKinds(db, filter);
      const { words, ...blamed } = await blame(db, "reasoning", filter);
      return {
        ...blamed,
        severity: sessions >= CRITICAL_SESSIONS && failures >= CRITICAL_SHARE * calls ? "critical" : "warning",
        title: `Reasoning is ${kind} on ${filter.model}: ${formatPercent(failures / calls)} of the requests that owe it`,
        summary: (
          `${formatCount(failures)} of ${counted(calls, "request")} in ${counted(sessions, "session")} ` +
          `since ${iso(filter.from).slice(11, 16)} UTC: ${LOSS_WORDS[kind]}. ${words}`
        ).trim(),
        evidence: { failures, calls, sessions, baselineRate: null },
      };
    },
  };
}
