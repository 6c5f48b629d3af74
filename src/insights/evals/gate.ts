import { counted, formatCount } from "../../shared/format.ts";
import type { VariantScores } from "../../store/insights/evals.ts";
import { MIN_UNITS_FOR_ONE_LOOK } from "../experiments/compare-arms.ts";
import type { Comparison } from "../experiments/schema.ts";
import { describeChange } from "../experiments/verdict.ts";
import { MIN_TASKS_FOR_SIGNIFICANCE } from "./paired.ts";
import type { EvalComparison } from "./schema.ts";

/** Room for a few tasks that a change retires or renames. */
const MAX_MISSING_SHARE = 0.1;

export interface Gate {
  regressed: boolean;
  /** Each in words. */
  regressions: string[];
  evals: EvalComparison[];
  comparisons: Comparison[];
}

const isErrorRate = ({ metric }: Comparison): boolean =>
  metric === "tool_error_rate" || metric === "unknown_error_rate";

/** Fails on evals and tool errors alone. Cost and the rest are shown, since a change may be meant to trade them. */
export function gateOf(evals: EvalComparison[], comparisons: Comparison[], gaps: readonly string[] = []): Gate {
  const regressions = [
    ...gaps,
    ...evals
      .filter(({ verdict }) => verdict === "worse")
      .map(({ variant, suite }) => `${variant} scores lower on ${suite}`),
    ...comparisons
      .filter((found) => isErrorRate(found) && found.direction === "worse")
      .map((found) => `${found.variant} has ${describeChange(found)}`),
  ];
  return { regressed: regressions.length > 0, regressions, evals, comparisons };
}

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

/** A gate that could not have failed must not pass. */
export function hasEvidence({ regressed, evals, comparisons }: Gate): boolean {
  const isJudged = ({ controlUnits, units }: Comparison): boolean =>
    Math.min(controlUnits, units) >= MIN_UNITS_FOR_ONE_LOOK;
  return (
    regressed ||
    evals.some(({ tasks }) => tasks >= MIN_TASKS_FOR_SIGNIFICANCE) ||
    comparisons.some((found) => isErrorRate(found) && isJudged(found))
  );
}
