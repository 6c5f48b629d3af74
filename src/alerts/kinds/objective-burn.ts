import { z } from "zod";
import { type ClassifySettings, createClassFinder, noSuchClass } from "../../classify/settings.ts";
import type { Minute, MinuteDetector } from "../../detect/detector.ts";
import { evidenceOfRise } from "../../detect/evidence.ts";
import { SESSION_LIMIT } from "../../detect/onset.ts";
import { newProblem, type Problem } from "../../detect/problem.ts";
import { addFailures, newSessionCounts, trimmed } from "../../detect/session-counts.ts";
import type { Scope } from "../../events/common.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import { matchesPattern } from "../../sdk/wildcard.ts";
import { UserError } from "../../shared/errors.ts";
import { formatCount, formatPercent } from "../../shared/format.ts";
import { entryOf } from "../../shared/maps.ts";
import { MINUTE_MS } from "../../shared/time.ts";
import type { AlertKind, Facts, KindSettings } from "../kind.ts";
import { failureRate, summaryText } from "../wording.ts";

const pattern = z.string().min(1).optional().describe("* stands for any text");
const objectiveSchema = z.strictObject({
  name: z.string().min(1).max(100),
  nines: z.number().min(0.5).max(9).describe("3 allows one call in a thousand to fail"),
  classes: z.array(z.string().min(1)).min(1).default([UNKNOWN]).describe("The failures that spend the budget"),
  days: z.int().min(1).max(366).default(30).describe("The period that the budget is for"),
  service: pattern,
  environment: pattern,
  tool: pattern,
  model: pattern,
});
export type Objective = z.infer<typeof objectiveSchema>;

export const objectiveSettings = {
  objectives: z
    .array(objectiveSchema)
    .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, { error: "two have the same name" })
    .prefault([{ name: "harness-reliability", nines: 3 }])
    .describe("Each service and environment has its own budget. A list replaces the default one"),
};
type Settings = KindSettings<typeof objectiveSettings>;

/** The Site Reliability Workbook's paging rules: 2% of the budget in an hour, or 5% in six, and still burning. */
const BURNS = [
  { budgetShare: 0.02, minutes: 60, recentMinutes: 5 },
  { budgetShare: 0.05, minutes: 360, recentMinutes: 30 },
] as const;
const MAX_MINUTES = 360;
/** An open alert's figures are for this long at most. */
const CURRENT_MS = 30 * MINUTE_MS;
/** The floor of evidence, in sessions and in nats against a rate that is just on budget. */
const FLOOR = { sessions: 5, evidence: 10 };
/** An alert ends once it burns at under half the slower rule's rate, for long enough to have had several failures. */
const CALM = { minutes: [30, 60, 120, MAX_MINUTES], share: 0.5, failures: 12 };

interface Spent {
  start: number;
  calls: number;
  failures: { session: number; count: number }[];
}

interface Current {
  /** By objective: the last six hours' minutes. */
  spent: Map<string, Spent[]>;
  open: Problem[];
}

/** An objective with a misspelt class would be met for ever, so it is refused. */
export function withKnownClasses(
  objectives: readonly Objective[],
  config: Pick<ClassifySettings, "expectedClasses">,
): Objective[] {
  const findClass = createClassFinder(config);
  return objectives.map((objective, index) => ({
    ...objective,
    classes: objective.classes.map((name) => {
      const found = findClass(name);
      if (!found) throw new UserError(`detection.objectives.${index}.classes: ${noSuchClass(name, config)}`);
      return found;
    }),
  }));
}

export const budgetOf = ({ nines }: Objective): number => 10 ** -nines;

export function isInScope({ service = "*", environment = "*" }: Objective, scope: Scope): boolean {
  return matchesPattern(service, scope.service) && matchesPattern(environment, scope.environment);
}

export function isCounted({ tool, model }: Objective, pair: { tool: string; model: string }): boolean {
  return (!tool || matchesPattern(tool, pair.tool)) && (!model || matchesPattern(model, pair.model));
}

const detector: MinuteDetector<null, Current, Settings> = {
  checkpointKey: "objective",
  runsProvisionally: true,
  start: () => ({ learned: null, current: { spent: new Map(), open: [] } }),
  step(_learned, { spent, open }, minute, context) {
    const end = minute.start + MINUTE_MS;
    const objectives = context.settings.objectives.filter((objective) => isInScope(objective, context));
    for (const problem of open) {
      if (!objectives.some(({ name }) => name === problem.subject)) problem.end = { time: end, reason: "retired" };
    }
    for (const objective of objectives) {
      const minutes = entryOf(spent, objective.name, () => []);
      const problem = open.find(({ subject }) => subject === objective.name);
      if (problem && minute.isDowntime && minute.pairs.length === 0) {
        // The windows stand still, or the failures would leave them unwatched.
        for (const one of minutes) one.start += MINUTE_MS;
        continue;
      }
      const latest = spentIn(minute, objective);
      if (latest.calls > 0) minutes.push(latest);
      while ((minutes[0]?.start ?? end) < end - MAX_MINUTES * MINUTE_MS) minutes.shift();

      if (problem) follow(problem, objective, minutes, end);
      else if (latest.failures.length > 0) open.push(...burnOf(objective, minutes, end));
      // What one alert has reported must not raise the next.
      if (problem?.end) for (const one of minutes) one.failures = [];
    }
  },
};

/** An objective whose error budget is being spent fast. */
export const objectiveBurn: AlertKind<Settings> = {
  name: "objective_burn",
  severity: "warning",
  measure: "failures",
  settings: objectiveSettings,
  detector,
  selectCalls({ subject, tool, model, errorClass }, { objectives }) {
    const objective = objectives.find(({ name }) => name === subject);
    if (!objective) return { tool, model, failed: { classes: [errorClass ?? UNKNOWN] } };
    return { tool: objective.tool, model: objective.model, hasPatterns: true, failed: { classes: objective.classes } };
  },
  async describe(facts) {
    const { problem, from, to, now } = facts;
    if (problem.end || (to >= now && from >= now - CURRENT_MS)) return { title: titleOf(facts, "is spending") };
    // The alert stays open for hours on its longer window, in which the rate may have fallen a hundredfold.
    const recent = { ...facts, ...(await facts.countFrom(Math.max(from, now - CURRENT_MS))) };
    if (failureRate(recent) <= problem.usual) return { title: titleOf(facts, "spent") };
    return { title: titleOf(recent, "is spending"), summary: summaryText(recent), evidence: recent.evidence };
  },
  recoveredText: "The budget is no longer being spent fast.",
  incident: { isCumulative: true },
};

function titleOf(facts: Facts, verb: string): string {
  const { subject, usual } = facts.problem;
  const rate = failureRate(facts);
  return (
    `${subject} ${verb} its error budget ${formatCount(rate / usual)} times too fast: ` +
    `${formatPercent(rate)} of calls, where ${formatPercent(usual)} may fail`
  );
}

function spentIn({ start, pairs }: Minute, objective: Objective): Spent {
  const spent: Spent = { start, calls: 0, failures: [] };
  for (const pair of pairs) {
    if (!isCounted(objective, pair)) continue;
    spent.calls += pair.calls;
    for (const { errorClass, session, count } of pair.failures) {
      if (objective.classes.includes(errorClass)) spent.failures.push({ session, count });
    }
  }
  return spent;
}

function lastMinutes(minutes: readonly Spent[], length: number, end: number) {
  const within = minutes.filter(({ start }) => start >= end - length * MINUTE_MS);
  const counts = newSessionCounts();
  for (const { failures } of within) addFailures(counts, failures);
  const calls = within.reduce((sum, one) => sum + one.calls, 0);
  const spread = trimmed(counts, SESSION_LIMIT);
  return { ...spread, calls, rate: spread.failures / Math.max(1, calls), since: onsetOf(within) ?? end };
}

/** The minute from which the failures run furthest ahead of their own average. */
function onsetOf(minutes: readonly Spent[]): number | undefined {
  const rate =
    minutes.reduce((sum, one) => sum + one.failures.length, 0) / minutes.reduce((sum, one) => sum + one.calls, 0);
  let [lead, least, onset] = [0, 0, minutes[0]?.start];
  for (const { start, calls, failures } of minutes) {
    if (lead < least) [least, onset] = [lead, start];
    lead += failures.length - rate * calls;
  }
  return onset;
}

/** The rate of failure that spends this share of the budget in this time. */
function burningRate(objective: Objective, { budgetShare, minutes }: (typeof BURNS)[number]): number {
  return budgetOf(objective) * Math.max(1, (budgetShare * objective.days * 24 * 60) / minutes);
}

function burnOf(objective: Objective, minutes: readonly Spent[], end: number): Problem[] {
  for (const burn of BURNS) {
    const limit = burningRate(objective, burn);
    if (lastMinutes(minutes, burn.recentMinutes, end).rate < limit) continue;
    const { rate, sessions, failures, squares, calls, since } = lastMinutes(minutes, burn.minutes, end);
    const evidence = evidenceOfRise({ failures, expected: calls * budgetOf(objective) }) / (squares / failures);
    if (rate < limit || sessions < FLOOR.sessions || evidence < FLOOR.evidence) continue;
    const named = (pattern: string | undefined): string | null => (!pattern || pattern.includes("*") ? null : pattern);
    const errorClass = objective.classes.length === 1 ? objective.classes[0] : null;
    const where = { tool: named(objective.tool), model: named(objective.model), errorClass, subject: objective.name };
    return [newProblem({ ...where, since, firedAt: end, usual: budgetOf(objective) })];
  }
  return [];
}

function follow(problem: Problem, objective: Objective, minutes: readonly Spent[], end: number): void {
  const limit = CALM.share * Math.min(...BURNS.map((burn) => burningRate(objective, burn)));
  const callsIn = (length: number): number =>
    minutes.reduce((sum, { start, calls }) => sum + (start >= end - length * MINUTE_MS ? calls : 0), 0);
  const length = CALM.minutes.find((one) => callsIn(one) * limit >= CALM.failures) ?? MAX_MINUTES;
  const { rate, calls } = lastMinutes(minutes, length, end);
  const latest = minutes.at(-1);
  if (rate < limit) problem.end = { time: end, reason: calls > 0 ? "recovered" : "idle" };
  else if (latest?.failures.length && lastMinutes(minutes, BURNS[0].recentMinutes, end).rate >= 2 * limit) {
    problem.until = latest.start + MINUTE_MS;
  }
}
