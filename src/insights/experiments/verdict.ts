import type { Arm } from "../../model/experiment.ts";
import { METRICS } from "../../model/experiment.ts";
import { counted, formatPercent } from "../../shared/format.ts";
import { DAY_MS } from "../../shared/time.ts";
import { evalsHold, isComplete } from "../evals/paired.ts";
import type { EvalComparison } from "../evals/schema.ts";
import { compareArms, type Quantile, scaleArm } from "./compare-arms.ts";
import type { Comparison, Guardrail, Verdict } from "./schema.ts";

/** The forecast of traffic needed goes up in steps of a fifth, to a thousand times the traffic so far. */
const FORECAST_STEP = 1.2;
const FORECAST_LIMIT = 1000;

const isQuality = ({ metric }: Comparison): boolean => ["errors", "outcome"].includes(METRICS[metric].role);
const isEfficiency = ({ metric }: Comparison): boolean => METRICS[metric].role === "efficiency";

/** Significant losses of quality. Errors count however few; a dip in an outcome must be able to exceed the margin. */
export function harms(comparisons: readonly Comparison[], margin: number): Comparison[] {
  return comparisons.filter(
    (found) =>
      isQuality(found) &&
      found.direction === "worse" &&
      (METRICS[found.metric].role === "errors" || possibleLoss(found) > margin),
  );
}

/** The largest relative loss that the interval leaves open. For errors, that is a loss of calls that succeed. */
function possibleLoss({ metric, controlValue, value, low, high, units }: Comparison): number {
  if (METRICS[metric].role === "outcome") return -low;
  if (high !== null) return controlValue < 1 ? (high * controlValue) / (1 - controlValue) : 0;
  // With no failure in the control there is no ratio, so the variant's own rate is bounded instead.
  return controlValue === 0 ? 2 * value + UNSEEN_FAILING_UNITS / units : 1;
}

/** The "rule of three" for events never seen, at the stricter level that repeated looks at several metrics need. */
const UNSEEN_FAILING_UNITS = 8;

/** What a guardrail's failure means: the variant does harm, the sides cannot be compared, or a gain is none. */
const FAILURES: Record<Guardrail["kind"], "harm" | "doubt" | "no_gain"> = {
  sample_ratio: "doubt",
  reporting: "doubt",
  tool_use: "doubt",
  empty_results: "doubt",
  evals: "harm",
  hidden_failures: "harm",
  tools_and_models: "harm",
  new_errors: "harm",
  limit: "harm",
  reworded_errors: "no_gain",
};

/** What is known beside the metrics. */
export interface Findings {
  guardrails: readonly Guardrail[];
  evals: readonly EvalComparison[];
}

const failures = ({ guardrails }: Findings, meaning: "harm" | "doubt"): string[] =>
  guardrails
    .filter(({ kind, status }) => status === "failed" && FAILURES[kind] === meaning)
    .map(({ message }) => message);

/** Why a verdict cannot be trusted. */
export const doubtsOf = (guardrails: readonly Guardrail[]): string[] => failures({ guardrails, evals: [] }, "doubt");

/** A failure that only moved to another class is still a failure, so fewer Unknown errors may be no gain. */
export const mayBeReworded = (guardrails: readonly Guardrail[]): boolean =>
  guardrails.some(({ kind, status }) => kind === "reworded_errors" && status !== "passed");

interface Decision {
  verdict: Verdict["verdict"];
  reasons: string[];
  /** More of the same traffic would not settle it, and this would. */
  remedy?: string;
}

function decide(comparisons: readonly Comparison[], margin: number, findings: Findings): Decision {
  const { guardrails, evals } = findings;
  const quality = comparisons.filter(isQuality);
  // Cost says what tokens say, and also allows for the cache and the model.
  const hasCost = comparisons.some(({ metric }) => metric === "cost");
  const efficiency = comparisons.filter((found) => isEfficiency(found) && !(hasCost && found.metric === "tokens"));
  const moved = (list: readonly Comparison[], way: "better" | "worse"): string[] =>
    list.filter(({ direction }) => direction === way).map(describeChange);
  const isReworded = mayBeReworded(guardrails);
  const gains = moved(
    quality.filter(({ metric }) => !(isReworded && metric === "unknown_error_rate")),
    "better",
  );
  const [savings, costs] = [moved(efficiency, "better"), moved(efficiency, "worse")];
  const higherScores = evals
    .filter((found) => found.verdict === "better" && isComplete(found))
    .map(({ suite }) => `a higher score on ${suite}`);
  const losses = [...harms(comparisons, margin).map(describeChange), ...failures(findings, "harm")];
  const though = (changes: string[]): string[] => (changes.length > 0 ? [`though ${changes.join(" and ")}`] : []);
  const better: Decision = { verdict: "better", reasons: [...gains, ...higherScores, ...savings, ...though(costs)] };

  if (losses.length > 0)
    return { verdict: "worse", reasons: [losses.join("; "), ...costs, ...though([...gains, ...savings])] };
  if (gains.length > 0) return better;
  if (costs.length > 0 && savings.length === 0 && higherScores.length === 0) {
    return { verdict: "worse", reasons: [...costs, "with no gain in quality shown"] };
  }
  const trade = [...higherScores, ...savings, ...costs];
  const despite = (doubt: string): string[] =>
    trade.length > 0 ? [...trade, `but ${doubt}`] : ["no clear change", `and ${doubt}`];
  if (quality.length === 0 && !evalsHold(evals, margin)) {
    const remedy = `Send tool calls, code changes, users' scores or ${evals.length > 0 ? "more " : ""}eval results from both sides.`;
    const doubt = evals.length > 0 ? "its evals leave a loss of quality open" : "quality is not measured";
    return { verdict: "too_early", reasons: despite(doubt), remedy };
  }
  // Unknown errors are among the tool errors, so the margin already covers them.
  const loss = Math.max(0, ...quality.filter(({ metric }) => metric !== "unknown_error_rate").map(possibleLoss));
  if (loss > margin) {
    const doubt = loss < 1 ? `quality could still be ${percent(loss)} lower` : "quality is not known yet";
    return { verdict: "too_early", reasons: despite(doubt) };
  }
  if (higherScores.length > 0) return better;
  return { verdict: "no_worse", reasons: [...trade, `quality within ${percent(margin)}`] };
}

const OPENINGS: Record<Verdict["verdict"], string> = {
  better: "Better",
  worse: "Worse",
  no_worse: "No worse",
  too_early: "Too early",
};

export interface Trial {
  control: Arm;
  arm: Arm;
  quantile: Quantile;
  margin: number;
  elapsedMs: number;
}

type Judgement = Pick<Verdict, "variant" | "verdict" | "trusted" | "summary" | "unitsNeeded" | "daysNeeded">;

export function verdictOf(trial: Trial, comparisons: readonly Comparison[], findings: Findings): Judgement {
  const { verdict, reasons, remedy } = decide(comparisons, trial.margin, findings);
  const rewording = findings.guardrails.find(({ kind, status }) => kind === "reworded_errors" && status === "failed");
  const summary = [`${OPENINGS[verdict]}: ${reasons.join(", ")}.`, rewording && `${rewording.message}.`, remedy]
    .filter(Boolean)
    .join(" ");
  const doubts = doubtsOf(findings.guardrails).join("; ");
  const settled = {
    variant: trial.arm.variant,
    verdict,
    trusted: !doubts,
    summary,
    unitsNeeded: null,
    daysNeeded: null,
  };
  if (doubts && verdict === "worse")
    return { ...settled, summary: `${summary} Its traffic cannot be trusted: ${doubts}.` };
  // Callers know four verdicts, and of those only this one neither ships nor drops the variant.
  if (doubts) return { ...settled, verdict: "too_early", summary: `Cannot be trusted: ${doubts}.` };
  const openLimits = findings.guardrails.filter(({ kind, status }) => kind === "limit" && status === "unchecked");
  if (openLimits.length > 0 && (verdict === "better" || verdict === "no_worse")) {
    const open = openLimits.map(({ message }) => message).join("; ");
    return { ...settled, verdict: "too_early", summary: `${OPENINGS.too_early}: ${reasons.join(", ")}, but ${open}.` };
  }
  if (verdict !== "too_early" || remedy) return settled;
  const growth = growthNeeded(trial, findings);
  if (growth === undefined) return { ...settled, summary: `${summary} The traffic needed cannot be foreseen yet.` };
  const unitsNeeded = Number(Math.ceil((growth - 1) * (trial.control.units + trial.arm.units)).toPrecision(2));
  const daysNeeded = trial.elapsedMs > 0 ? Math.ceil(((growth - 1) * trial.elapsedMs) / DAY_MS) : null;
  const pace = daysNeeded === null ? "" : ` (${counted(daysNeeded, "day")} at this pace)`;
  const needed = counted(unitsNeeded, "more user or session", "more users or sessions");
  return { ...settled, summary: `${summary} It needs about ${needed}${pace}.`, unitsNeeded, daysNeeded };
}

/** How many times the traffic so far would settle it, if the rest looked the same. */
function growthNeeded({ control, arm, quantile, margin }: Trial, findings: Findings): number | undefined {
  for (let growth = FORECAST_STEP; growth <= FORECAST_LIMIT; growth *= FORECAST_STEP) {
    const later = compareArms(scaleArm(control, growth), scaleArm(arm, growth), quantile);
    if (decide(later, margin, findings).verdict !== "too_early") return growth;
  }
  return undefined;
}

/** "7% cheaper". */
export function describeChange({ metric, change, value }: Comparison): string {
  const [fell, rose] = METRICS[metric].words;
  if (change !== null) return `${percent(Math.abs(change))} ${change < 0 ? fell : rose}`;
  return METRICS[metric].unit === "share" ? `${rose} (${formatPercent(value)}, from none)` : rose;
}

function percent(share: number): string {
  const points = share * 100;
  return `${points >= 3 ? Math.round(points).toLocaleString("en-US") : Number(points.toPrecision(2))}%`;
}
