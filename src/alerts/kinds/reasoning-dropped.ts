import type { CommonSettings } from "../../detect/settings.ts";
import { LOSS_WORDS } from "../../model/reasoning.ts";
import { counted, formatCount, formatPercent } from "../../shared/format.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import { countFailedSessions, listLossKinds, type Period } from "../../store/model-call-trends.ts";
import type { AlertKind } from "../kind.ts";
import { type Candidate, queryModelCalls } from "../model-call-detector.ts";
import { failureRate, sinceText, summaryText } from "../wording.ts";

export const REASONING_DROPPED = "reasoning_dropped";

const PERIOD_MS = MINUTE_MS;
/** A quiet night proves nothing, so a recovery takes sound requests as well as time. */
const RECOVERY_MS = HOUR_MS;
const RECOVERY_CALLS = 20;
/** Enough that a whole model is worse off, and not one odd session. */
const CRITICAL_SESSIONS = 5;
const CRITICAL_SHARE = 0.1;

/** Requests to a model that do not hand back the reasoning that it is owed. */
export const reasoningDropped: AlertKind<CommonSettings, true> = {
  name: REASONING_DROPPED,
  severity: "warning",
  measure: "reasoning",
  detector: {
    everyMs: 20 * SECOND_MS,
    readsAhead: true,
    start: (dependencies) =>
      queryModelCalls(dependencies, {
        check: "reasoning",
        periodMs: PERIOD_MS,
        lookBackMs: DAY_MS,
        screen: lossesSinceRecovery,
        async confirm(db, filter) {
          const sessions = await countFailedSessions(db, "reasoning", filter);
          return sessions >= dependencies.config.reasoning.alertAfterSessions || undefined;
        },
      }),
  },
  selectCalls: ({ model }) => ({ model, failed: { check: "reasoning" } }),
  async describe(facts) {
    const { service, environment, model } = facts.problem;
    const { failures, calls, sessions } = facts.evidence;
    const filter = { service, environment, model: model ?? undefined, from: facts.from, to: facts.to };
    const [loss = "dropped"] = await listLossKinds(facts.db, filter);
    const counts = `${formatCount(failures)} of ${counted(calls, "request")} in ${counted(sessions, "session")}`;
    return {
      title: `Reasoning is ${loss} on ${model}: ${formatPercent(failureRate(facts))} of the requests that owe it`,
      summary: summaryText(facts, `${counts} ${sinceText(facts)}: ${LOSS_WORDS[loss]}.`),
      isCritical: sessions >= CRITICAL_SESSIONS && failureRate(facts) >= CRITICAL_SHARE,
    };
  },
  recoveredText: "It is no longer seen.",
};

/** A loss is proof and not a statistic, so one is enough. */
export function lossesSinceRecovery(periods: readonly Period[], now: number): Candidate | undefined {
  let withLosses: Period[] = [];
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
    if (withLosses.length === 0 || hasRecovered(period.start))
      [withLosses, calls, failures, callsSince] = [[], 0, 0, 0];
    withLosses.push(period);
    calls += callsSince + period.calls;
    failures += period.failures;
    [lastLossAt, callsSince, callsPerLoss] = [period.start, 0, calls / failures];
  }
  const [first] = withLosses;
  if (!first || hasRecovered(now)) return undefined;
  return { since: first.firstFailureAt, until: Math.min(now, lastLossAt + PERIOD_MS), periods: withLosses };
}
