import type { Arm } from "../../model/experiment.ts";
import { METRICS } from "../../model/experiment.ts";
import { counted, formatPercent } from "../../shared/format.ts";
import { DAY_MS } from "../../shared/time.ts";
import { compareArms, type Quantile, scaleArm } from "./compare-arms.ts";
import type { Comparison, Verdict } from "./schema.ts";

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

interface Decision {
  verdict: Verdict["verdict"];
  reasons: string[];
}

export function decide(comparisons: readonly Comparison[], margin: number): Decision {
  const quality = comparisons.filter(isQuality);
  // Cost says what tokens say, and also allows for the cache and the model.
  const hasCost = comparisons.some(({ metric }) => metric === "cost");
  const efficiency = comparisons.filter((found) => isEfficiency(found) && !(hasCost && found.metric === "tokens"));
  const moved = (list: readonly Comparison[], way: "better" | "worse"): string[] =>
    list.filter(({ direction }) => direction === way).map(describeChange);
  const [gains, savings, costs] = [moved(quality, "better"), moved(efficiency, "better"), moved(efficiency, "worse")];
  const losses = harms(comparisons, margin).map(describeChange);
  const though = (changes: string[]): string[] => (changes.length > 0 ? [`though ${changes.join(" and ")}`] : []);

  if (losses.length > 0) return { verdict: "worse", reasons: [...losses, ...costs, ...though([...gains, ...savings])] };
  if (gains.length > 0) return { verdict: "better", reasons: [...gains, ...savings, ...though(costs)] };
  if (costs.length > 0 && savings.length === 0) {
    return { verdict: "worse", reasons: [...costs, "with no gain in quality shown"] };
  }
  const trade = [...savings, ...costs];
  if (quality.length === 0) {
    if (savings.length === 0) return { verdict: "too_early", reasons: ["no clear change"] };
    return { verdict: costs.length > 0 ? "no_worse" : "better", reasons: [...trade, "quality not measured"] };
  }
  // Unknown errors are among the tool errors, so the margin already covers them.
  const loss = Math.max(...quality.filter(({ metric }) => metric !== "unknown_error_rate").map(possibleLoss));
  if (loss <= margin) return { verdict: "no_worse", reasons: [...trade, `quality within ${percent(margin)}`] };
  const doubt = loss < 1 ? `quality could still be ${percent(loss)} lower` : "quality is not known yet";
  return {
    verdict: "too_early",
    reasons: trade.length > 0 ? [...trade, `but ${doubt}`] : ["no clear change", `and ${doubt}`],
  };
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

export function verdictOf(trial: Trial, comparisons: readonly Comparison[]): Verdict {
  const { verdict, reasons } = decide(comparisons, trial.margin);
  const summary = `${OPENINGS[verdict]}: ${reasons.join(", ")}.`;
  const settled = { variant: trial.arm.variant, verdict, summary, unitsNeeded: null, daysNeeded: null };
  if (verdict !== "too_early") return settled;
  const growth = growthNeeded(trial);
  if (growth === undefined) return { ...settled, summary: `${summary} The traffic needed cannot be foreseen yet.` };
  const unitsNeeded = Number(Math.ceil((growth - 1) * (trial.control.units + trial.arm.units)).toPrecision(2));
  const daysNeeded = trial.elapsedMs > 0 ? Math.ceil(((growth - 1) * trial.elapsedMs) / DAY_MS) : null;
  const pace = daysNeeded === null ? "" : ` (${counted(daysNeeded, "day")} at this pace)`;
  const needed = counted(unitsNeeded, "more user or session", "more users or sessions");
  return { ...settled, summary: `${summary} It needs about ${needed}${pace}.`, unitsNeeded, daysNeeded };
}

/** How many times the traffic so far would settle it, if the rest looked the same. */
function growthNeeded({ control, arm, quantile, margin }: Trial): number | undefined {
  for (let growth = FORECAST_STEP; growth <= FORECAST_LIMIT; growth *= FORECAST_STEP) {
    const later = compareArms(scaleArm(control, growth), scaleArm(arm, growth), quantile);
    if (decide(later, margin).verdict !== "too_early") return growth;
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
