import { studentQuantile95 } from "../../shared/estimate.ts";
import { counted, formatPercent } from "../../shared/format.ts";
import { sumOf } from "../../shared/group-by.ts";
import type { EvalComparison } from "./schema.ts";

const REGRESSIONS_LISTED = 10;
/** With fewer, the interval takes in 0 even when every task goes from a pass to a failure. */
export const MIN_TASKS_FOR_SIGNIFICANCE = 5;
/** Room for a few tasks that a change retires or renames. */
export const MAX_MISSING_SHARE = 0.1;
/** Means of the same trials in another order differ by rounding, which is no change. */
const ROUNDING = 1e-9;

export type PairedResult = Omit<EvalComparison, "service" | "experiment" | "suite" | "control" | "variant">;
type Scores = ReadonlyMap<string, number>;

/** Compares task by task, so that how hard each task is cancels out. */
export function comparePaired(controlScores: Scores, scores: Scores): PairedResult {
  const pairs = [...scores].flatMap(([task, score]) => {
    const controlScore = controlScores.get(task);
    return controlScore === undefined ? [] : [{ task, controlScore, score }];
  });
  const gain = ({ score, controlScore }: (typeof pairs)[number]): number => score - controlScore;
  const mean = (amount: typeof gain): number | null => (pairs.length > 0 ? sumOf(pairs, amount) / pairs.length : null);
  const regressed = pairs.filter((pair) => gain(pair) < -ROUNDING);
  const { low, high } = meanInterval(pairs.map(gain));
  const result = {
    tasks: pairs.length,
    unpairedTasks: controlScores.size + scores.size - 2 * pairs.length,
    controlScore: mean(({ controlScore }) => controlScore),
    score: mean(({ score }) => score),
    difference: mean(gain),
    low,
    high,
    verdict: verdictOf(low, high),
    improvedTasks: pairs.filter((pair) => gain(pair) > ROUNDING).length,
    regressedTasks: regressed.length,
    largestRegressions: regressed
      .sort((a, b) => gain(a) - gain(b) || a.task.localeCompare(b.task, "en"))
      .slice(0, REGRESSIONS_LISTED),
  };
  return { ...result, summary: summarise(result) };
}

/**
 * A t interval after Agresti and Min's adjustment: two more tasks, of which half of one got wholly better and half
 * of one wholly worse. Without it, a few tasks that agree would give an interval of no width.
 */
function meanInterval(differences: readonly number[]): { low: number; high: number } {
  if (differences.length === 0) return { low: -1, high: 1 };
  const size = differences.length + 2;
  const centre = sumOf(differences, (difference) => difference) / size;
  const variance = (sumOf(differences, (difference) => difference ** 2) + 1) / size - centre ** 2;
  const margin = studentQuantile95(differences.length - 1) * Math.sqrt(variance / size);
  return { low: Math.max(-1, centre - margin), high: Math.min(1, centre + margin) };
}

function verdictOf(low: number, high: number): PairedResult["verdict"] {
  if (low > 0) return "better";
  return high < 0 ? "worse" : "no_clear_change";
}

/** Whether enough of a suite ran on both sides for its result to speak for it. */
export function isComplete({ tasks, unpairedTasks }: PairedResult): boolean {
  return tasks >= MIN_TASKS_FOR_SIGNIFICANCE && unpairedTasks <= MAX_MISSING_SHARE * (tasks + unpairedTasks);
}

/** Whether there are suites, and each rules out a relative loss beyond the margin. */
export function evalsHold(suites: readonly PairedResult[], margin: number): boolean {
  const holds = (suite: PairedResult): boolean => isComplete(suite) && -suite.low <= margin * (suite.controlScore ?? 0);
  return suites.length > 0 && suites.every(holds);
}

const OPENINGS = { better: "Better", worse: "Worse", no_clear_change: "No clear change" };

function summarise(result: Omit<PairedResult, "summary">): string {
  const { score, controlScore, difference, low, high, tasks } = result;
  if (score === null || controlScore === null || difference === null) return "No task was run on both sides.";
  const points = (share: number): string => `${share < 0 ? "" : "+"}${(share * 100).toFixed(1)}`;
  return (
    `${OPENINGS[result.verdict]}: ${formatPercent(score)} against ${formatPercent(controlScore)} on ` +
    `${counted(tasks, "task")}, ${points(difference)} points (${points(low)} to ${points(high)}).` +
    (tasks < MIN_TASKS_FOR_SIGNIFICANCE ? ` It takes ${MIN_TASKS_FOR_SIGNIFICANCE} tasks to show any change.` : "")
  );
}
