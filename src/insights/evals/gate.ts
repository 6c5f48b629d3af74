import { LEAST_UNITS_FOR_ONE_LOOK } from "../experiments/compare-arms.ts";
import type { Comparison } from "../experiments/schema.ts";
import { describeChange } from "../experiments/verdict.ts";
import type { EvalComparison } from "./schema.ts";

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
export function gateOf(evals: EvalComparison[], comparisons: Comparison[]): Gate {
  const regressions = [
    ...evals
      .filter(({ verdict }) => verdict === "worse")
      .map(({ variant, suite }) => `${variant} scores lower on ${suite}`),
    ...comparisons
      .filter((found) => isErrorRate(found) && found.direction === "worse")
      .map((found) => `${found.variant} has ${describeChange(found)}`),
  ];
  return { regressed: regressions.length > 0, regressions, evals, comparisons };
}

/** A gate that had nothing to go on must not pass. */
export function hasEvidence({ evals, comparisons }: Gate): boolean {
  const isJudged = ({ controlUnits, units }: Comparison): boolean =>
    Math.min(controlUnits, units) >= LEAST_UNITS_FOR_ONE_LOOK;
  return evals.some(({ tasks }) => tasks > 0) || comparisons.some((found) => isErrorRate(found) && isJudged(found));
}
