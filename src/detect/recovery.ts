import { HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import { watchedMs } from "./downtime.ts";
import type { Observation } from "./onset.ts";
import { type EndReason, IDLE_MS, type Problem } from "./problem.ts";

/** A problem that ends when its rate is seen to be back, by a CUSUM that runs the other way. */
export interface Recovering extends Problem {
  /** Evidence, in nats, that the rate is back to normal. */
  recovery: number;
  bunching: number;
  lastFailureAt: number;
}

/** One alert in about 400 ends too early at any one lull. */
const RECOVERY_EVIDENCE = 6;
/** The sessions that a fault affects come and go, so the longer it has lasted, the longer a lull must be. */
const CALM = { minMs: 15 * MINUTE_MS, shareOfLength: 0.25, maxMs: HOUR_MS };
/** So that one stuck session does little to hold an alert open. */
const MAX_FAILURES_A_MINUTE = 2;

/** Weighs a minute: are its failures more like the expected number, or `factor` times that? */
export function trackRecovery(
  problem: Recovering,
  { expected, failures }: Pick<Observation, "expected" | "failures">,
  factor: number,
  minuteEnd: number,
): EndReason | undefined {
  const limit = MAX_FAILURES_A_MINUTE * problem.bunching;
  const count = failures.reduce((sum, one) => sum + Math.min(one.count, limit), 0);
  const gain = ((factor - 1) * expected - count * Math.log(factor)) / problem.bunching;
  problem.recovery = Math.min(RECOVERY_EVIDENCE, Math.max(0, problem.recovery + gain));
  if (count > 0) problem.lastFailureAt = minuteEnd;
  if (count > 0 && problem.recovery === 0) problem.until = minuteEnd;
  const calmMs = Math.min(CALM.maxMs, Math.max(CALM.minMs, CALM.shareOfLength * (problem.until - problem.since)));
  if (problem.recovery === RECOVERY_EVIDENCE && watchedMs(problem, problem.until, minuteEnd) >= calmMs)
    return "recovered";
  return watchedMs(problem, problem.lastFailureAt, minuteEnd) >= IDLE_MS ? "idle" : undefined;
}
