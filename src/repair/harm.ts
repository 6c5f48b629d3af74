import { costOfFailures } from "../insights/cost/cost.ts";
import { type Cost, type Outcome, outcomeSchema } from "../model/cost.ts";
import { ERROR_GROUP, type Harm, NO_HARM, type Problem, type Repair } from "../model/repair.ts";
import { sumOf } from "../shared/group-by.ts";
import { ALL_TIME, DAY_MS, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import type { Database } from "../store/database.ts";
import { countFailures } from "../store/insights/session-events.ts";
import { failuresOf } from "../store/repair-evidence.ts";
import { measureOf, WEEK_MS } from "./measure.ts";
import { targetOf } from "./problems.ts";

/** How much of a session's work each outcome spoils, beside the effort that it takes. */
const SPOILT: Record<Outcome, number> = { recovered: 0.05, went_round: 0.2, looped: 0.6, gave_up: 1 };
/** What is not known counts as middling, and never as harmless. */
const SPOILT_WHEN_UNKNOWN = 0.5;
/** About what a whole session takes, so wasting this much counts like spoiling one more. */
const SESSION = { calls: 50, durationMs: 20 * MINUTE_MS, tokens: 200_000 };
/** One wait for a user who has gone to lunch must not decide the order. */
const MAX_SESSIONS_PER_CASE = 3;

/** About how many sessions' work the problem spoilt in a week. */
export function weightOf({ sessions, wastedTokens, cost }: Harm): number {
  const ofContext = wastedTokens / SESSION.tokens;
  if (!cost) return sessions * SPOILT_WHEN_UNKNOWN + ofContext;
  const efforts = (["calls", "durationMs", "tokens"] as const).flatMap((measure) => {
    const { mean } = cost.perCase[measure];
    return mean === null ? [] : Math.min(MAX_SESSIONS_PER_CASE, mean / SESSION[measure]);
  });
  const effort = sumOf(efforts, (share) => share / efforts.length);
  const known = sumOf(outcomeSchema.options, (outcome) => cost.outcomes[outcome] * (SPOILT[outcome] + effort));
  // One more unknown case keeps a sample of two or three from ranking at an extreme.
  const perCase = (known + (cost.unknown + 1) * SPOILT_WHEN_UNKNOWN) / (cost.cases + 1);
  return sessions * (cost.cases / cost.sessions) * perCase + ofContext;
}

/** What followed the problem's failures. Null for a problem that is no failure of a tool call, or had none. */
export async function costOfProblem(
  db: Database,
  problem: Problem,
  range: TimeRange,
  now: number,
): Promise<Cost | null> {
  return problem.errorClass === null ? null : costOfFailures(db, failuresOf(targetOf(problem), range), now);
}

function inBrief({ followed: { cases, sessions }, outcomes, unknown, perCase }: Cost): Harm["cost"] {
  if (cases === 0) return null;
  const counts = Object.fromEntries(outcomes.map((one) => [one.outcome, one.cases])) as Record<Outcome, number>;
  return { cases, sessions, outcomes: counts, unknown: sumOf(unknown, (one) => one.cases), perCase };
}

export async function harmOf(db: Database, repair: Repair, now: number): Promise<Harm> {
  const since = repair.kind === ERROR_GROUP ? 0 : repair.since;
  const week = { from: Math.max(now - WEEK_MS, since), to: ALL_TIME.to };
  const cost = await costOfProblem(db, repair, week, now);
  if (!cost) {
    const cells = (await measureOf(db, repair)?.(week)) ?? [];
    return { ...NO_HARM, failures: sumOf(cells, (one) => one.failures), sessions: sumOf(cells, (one) => one.sessions) };
  }
  const day = await countFailures(db, failuresOf(targetOf(repair), { ...week, from: Math.max(now - DAY_MS, since) }));
  const rot = cost.contextRot;
  const wastedTokens = rot ? Math.round(((rot.tokensLeft + rot.tokensReread) / rot.failures) * day.failures) : 0;
  return { failures: cost.failures, sessions: cost.sessions, wastedTokens, cost: inBrief(cost) };
}
