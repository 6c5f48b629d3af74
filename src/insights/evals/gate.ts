import type { Arm, ObservedArm } from "../../model/experiment.ts";
import { counted, formatCount } from "../../shared/format.ts";
import { sumOf } from "../../shared/group-by.ts";
import type { VariantScores } from "../../store/insights/evals.ts";
import { compareArms, MIN_UNITS_FOR_ONE_LOOK, oneLookAt } from "../experiments/compare-arms.ts";
import { coverageInWords, describeCoverage } from "../experiments/coverage.ts";
import type { Comparison, Experiment, NewGroup, Slice } from "../experiments/schema.ts";
import { compareSlices, describeNewGroup, describeSlice, findNewGroups } from "../experiments/slices.ts";
import { describeChange, doubtsOf } from "../experiments/verdict.ts";
import { MAX_MISSING_SHARE, MIN_TASKS_FOR_SIGNIFICANCE } from "./paired.ts";
import type { EvalComparison } from "./schema.ts";

// Each error rate may fail an unchanged harness 1 time in 40. Half of that goes to the rate over all tools, which is a
// 97.5% interval. The other half goes, with some to spare, to the single tools and to the new Unknown groups.
const POOLED_QUANTILE = 2.241;
const FALSE_TOOL_RATE = 0.0075;
const FALSE_GROUP_RATE = 0.005;

type OfVariant<Row> = Row & { variant: string };

/** What the tool calls of the variants show. */
export interface Traffic {
  /** `covers` says in words which sessions have data for the metric. */
  comparisons: (Comparison & { covers: string })[];
  tools: OfVariant<Slice>[];
  newGroups: OfVariant<NewGroup>[];
  /** Why a variant cannot pass, whatever its numbers. */
  gaps: string[];
}

export interface Gate extends Omit<Traffic, "gaps"> {
  regressed: boolean;
  /** Each in words. */
  regressions: string[];
  evals: EvalComparison[];
}

const isErrorRate = ({ metric }: Comparison): boolean =>
  metric === "tool_error_rate" || metric === "unknown_error_rate";
const isTool = ({ dimension }: Pick<Slice, "dimension">): boolean => dimension === "tool";
const ofVariant = <Row>(variant: string, rows: readonly Row[]): OfVariant<Row>[] =>
  rows.map((row) => ({ variant, ...row }));

/** Two finished runs, which are looked at once. */
export function compareRuns(control: ObservedArm, arm: ObservedArm): Traffic {
  const { variant } = arm;
  const tools = compareSlices(
    control.slices.filter(isTool),
    arm.slices.filter(isTool),
    (tests) => FALSE_TOOL_RATE / tests,
  );
  return {
    comparisons: compareArms(control, arm, oneLookAt(POOLED_QUANTILE)).map((found) => {
      const of = ({ coverage, sessions }: ObservedArm) => ({ measured: coverage[found.metric].y, sessions });
      return { ...found, covers: coverageInWords(found.metric, of(control), of(arm)) };
    }),
    tools: ofVariant(variant, tools),
    newGroups: ofVariant(
      variant,
      findNewGroups(control, arm, (tests) => FALSE_GROUP_RATE / tests),
    ),
    gaps: [],
  };
}

/** A running experiment may be asked about again, so its own sequential results apply. */
export function trafficOf(experiment: Experiment): Traffic {
  const { comparisons, verdicts } = experiment;
  return {
    comparisons: comparisons.map((found) => ({
      ...found,
      covers: describeCoverage(experiment, found.variant, found.metric),
    })),
    tools: verdicts.flatMap(({ variant, slices }) => ofVariant(variant, slices.filter(isTool))),
    newGroups: verdicts.flatMap(({ variant, newGroups }) => ofVariant(variant, newGroups)),
    gaps: verdicts.flatMap(({ variant, guardrails }) =>
      doubtsOf(guardrails).map((doubt) => `${variant} cannot be trusted: ${doubt}`),
    ),
  };
}

/** Fails on evals and tool errors alone. Cost and the rest are shown, since a change may be meant to trade them. */
export function gateOf(evals: EvalComparison[], traffic: readonly Traffic[], gaps: readonly string[] = []): Gate {
  const comparisons = traffic.flatMap((one) => one.comparisons);
  const tools = traffic.flatMap((one) => one.tools);
  const newGroups = traffic.flatMap((one) => one.newGroups);
  const regressions = [
    ...gaps,
    ...traffic.flatMap((one) => one.gaps),
    ...evals
      .filter(({ verdict }) => verdict === "worse")
      .map(({ variant, suite }) => `${variant} scores lower on ${suite}`),
    ...comparisons
      .filter((found) => isErrorRate(found) && found.direction === "worse")
      .map((found) => `${found.variant} has ${describeChange(found)}`),
    ...tools
      .filter(({ direction }) => direction === "worse")
      .map((tool) => `in ${tool.variant}, ${describeSlice(tool)}`),
    ...newGroups
      .filter(({ significant }) => significant)
      .map((group) => `${group.variant} has ${describeNewGroup(group)}`),
  ];
  return { regressed: regressions.length > 0, regressions, evals, comparisons, tools, newGroups };
}

/** What a pass does not cover. */
export function uncheckedBy({ evals, comparisons, tools, newGroups }: Gate): string[] {
  const unjudged = tools.filter(({ judged }) => !judged).length;
  const rare = newGroups.filter(({ significant }) => !significant).length;
  return [
    !evals.some(hasEnoughTasks) && `Evals, as no suite has ${MIN_TASKS_FOR_SIGNIFICANCE} tasks that both sides ran.`,
    !comparisons.some(isJudged) && "Tool errors, as too few sessions on a side called a tool.",
    unjudged > 0 && `${counted(unjudged, "tool")} that too few sessions on a side called.`,
    rare > 0 && `${counted(rare, "new Unknown error")} too rare to tell from chance.`,
  ].filter((line) => line !== false);
}

const hasEnoughTasks = ({ tasks }: EvalComparison): boolean => tasks >= MIN_TASKS_FOR_SIGNIFICANCE;
const isJudged = (found: Comparison): boolean =>
  isErrorRate(found) && Math.min(found.controlUnits, found.units) >= MIN_UNITS_FOR_ONE_LOOK;

/** Only tasks that both sides ran are compared, so a run that died halfway would otherwise pass on what it finished. */
export function gapsIn(scores: readonly VariantScores[], control: string, variant: string): string[] {
  return scores
    .filter((found) => found.variant === control)
    .flatMap(({ service, suite, scores: expected }) => {
      const own = scores.find(
        (found) => found.service === service && found.suite === suite && found.variant === variant,
      );
      const ran = new Map(own?.scores);
      const missing = expected.filter(([task]) => !ran.has(task)).length;
      if (missing <= MAX_MISSING_SHARE * expected.length) return [];
      return `${variant} has no result for ${formatCount(missing)} of ${counted(expected.length, "task")} in ${suite}`;
    });
}

/** A run that made no tool call has no tool error, and would otherwise pass on its evals or its cost. */
export function stoppedCalling(arms: readonly Arm[], control: string, variant: string): string[] {
  const callers = (name: string): number =>
    sumOf(arms, (arm) => (arm.variant === name ? arm.metrics.tool_error_rate.units : 0));
  if (callers(variant) > 0 || callers(control) < MIN_UNITS_FOR_ONE_LOOK) return [];
  return [`${variant} made no tool call, while ${formatCount(callers(control))} users or sessions of the control did`];
}

/** A gate that could not have failed must not pass. */
export function hasEvidence({ regressed, evals, comparisons }: Gate): boolean {
  return regressed || evals.some(hasEnoughTasks) || comparisons.some(isJudged);
}
