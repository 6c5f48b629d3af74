import { sum } from "simple-statistics";
import { counted, formatPercent } from "../../shared/format.ts";
import { iso } from "../../shared/time.ts";
import { type StoredExperiment, VARIANTS_PER_EXPERIMENT } from "../../store/insights/experiments.ts";
import type { ExperimentSettings } from "../settings.ts";
import { anyNumberOfLooks, compareArms } from "./compare-arms.ts";
import { isSampleRatioMismatch } from "./sample-ratio.ts";
import type { Experiment, Warning } from "./schema.ts";
import { verdictOf } from "./verdict.ts";

export function analyseExperiment(stored: StoredExperiment, settings: ExperimentSettings): Omit<Experiment, "evals"> {
  const { name, service, environment, arms, mixedUnits, firstAt, lastAt } = stored;
  const control = arms.find(({ variant }) => variant === settings.control);
  const others = arms.filter((arm) => arm !== control);
  const quantile = anyNumberOfLooks(others.length);
  const results = others.flatMap((arm) => {
    if (!control) return [];
    const comparisons = compareArms(control, arm, quantile);
    const trial = { control, arm, quantile, margin: settings.margin, elapsedMs: lastAt - firstAt };
    return [{ comparisons, verdict: verdictOf(trial, comparisons) }];
  });
  const variants = splitOf(stored, settings);
  return {
    name,
    service,
    environment,
    control: settings.control,
    margin: settings.margin,
    firstAt: iso(firstAt),
    lastAt: iso(lastAt),
    variants,
    mixedUnits,
    verdicts: results.map(({ verdict }) => verdict),
    comparisons: results.flatMap(({ comparisons }) => comparisons),
    warnings: warningsOf(stored, settings, variants),
  };
}

/** The variants that were seen or planned, the control first. */
function splitOf({ arms }: StoredExperiment, settings: ExperimentSettings): Experiment["variants"] {
  const weights = new Map(settings.weights ? Object.entries(settings.weights) : arms.map((arm) => [arm.variant, 1]));
  const [allUnits, allWeights] = [sum(arms.map(({ units }) => units)), sum([...weights.values()])];
  return [...new Set([...arms.map(({ variant }) => variant), ...weights.keys()])]
    .sort((a, b) => Number(b === settings.control) - Number(a === settings.control) || a.localeCompare(b, "en"))
    .map((variant) => {
      const { units = 0, sessions = 0 } = arms.find((arm) => arm.variant === variant) ?? {};
      const expectedShare = (weights.get(variant) ?? 0) / allWeights;
      return { variant, units, sessions, share: units / Math.max(1, allUnits), expectedShare };
    });
}

function warningsOf(
  stored: StoredExperiment,
  settings: ExperimentSettings,
  variants: Experiment["variants"],
): Warning[] {
  const { name, arms, mixedUnits } = stored;
  const warnings: Warning[] = [];
  if (arms.length > 0 && !arms.some(({ variant }) => variant === settings.control)) {
    const message = `No unit is in the control, "${settings.control}". To name another, set experiments.${name}.control.`;
    warnings.push({ kind: "no_control", message });
  }
  if (isSampleRatioMismatch(variants)) {
    const shares = variants.map(
      ({ variant, share, expectedShare }) =>
        `${variant} has ${formatPercent(share)}, not ${formatPercent(expectedShare)}`,
    );
    const advice = settings.weights ? "" : ` If the split is meant to be uneven, set experiments.${name}.weights.`;
    const message = `Sample-ratio mismatch: ${shares.join("; ")}. Units may be lost from one side, which biases the result.`;
    warnings.push({ kind: "sample_ratio_mismatch", message: message + advice });
  }
  if (mixedUnits > 0) {
    const units = counted(mixedUnits, "user or session was", "users or sessions were");
    const message = `${units} seen in more than one variant, and left out. Assign by user wherever events name one.`;
    warnings.push({ kind: "mixed_units", message });
  }
  const unpriced = sum(arms.map(({ unpricedSessions }) => unpricedSessions));
  if (unpriced > 0) {
    const message = `Cost leaves out ${counted(unpriced, "session")} that used a model with no price.`;
    warnings.push({ kind: "unpriced_models", message });
  }
  if (stored.hasMoreVariants) {
    warnings.push({
      kind: "too_many_variants",
      message: `Only the ${VARIANTS_PER_EXPERIMENT} largest variants are shown.`,
    });
  }
  return warnings;
}
