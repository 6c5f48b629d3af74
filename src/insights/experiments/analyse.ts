import { sum } from "simple-statistics";
import { METRIC_NAMES, type MetricName } from "../../model/experiment.ts";
import { counted, formatPercent } from "../../shared/format.ts";
import { iso } from "../../shared/time.ts";
import { VARIANTS_PER_EXPERIMENT } from "../../store/insights/experiment-units.ts";
import type { StoredExperiment } from "../../store/insights/experiments.ts";
import type { EvalComparison } from "../evals/schema.ts";
import type { ExperimentSettings } from "../settings.ts";
import { anyNumberOfLooks, compareArms } from "./compare-arms.ts";
import { controlOf, missingControl } from "./control.ts";
import { checkGuardrails } from "./guardrails.ts";
import { isSampleRatioMismatch } from "./sample-ratio.ts";
import type { Experiment, Warning } from "./schema.ts";
import { compareSlices, findNewGroups, levelForAnyLooks } from "./slices.ts";
import { verdictOf } from "./verdict.ts";

export function analyseExperiment(
  stored: StoredExperiment,
  settings: ExperimentSettings,
  allEvals: EvalComparison[],
): Experiment {
  const { name, service, environment, arms, mixedUnits, firstAt, lastAt } = stored;
  const controlName = controlOf(
    arms.map(({ variant }) => variant),
    settings.control,
  );
  const control = arms.find(({ variant }) => variant === controlName);
  const others = arms.filter((arm) => arm !== control);
  const [quantile, level] = [anyNumberOfLooks(others.length), levelForAnyLooks(others.length)];
  const variants = splitOf(stored, settings, controlName);
  const plannedShare = (name: string): number => variants.find(({ variant }) => variant === name)?.expectedShare ?? 0;
  const results = others.flatMap((arm) => {
    if (!control) return [];
    const comparisons = compareArms(control, arm, quantile);
    const slices = compareSlices(control.slices, arm.slices, level);
    const newGroups = findNewGroups(control, arm, level);
    const evals = allEvals.filter((found) => found.variant === arm.variant && found.control === controlName);
    // Within the pair, so that a third variant's losses cast no doubt on this one.
    const expectedShare = plannedShare(arm.variant) / (plannedShare(arm.variant) + plannedShare(controlName) || 1);
    const trial = { control, arm, quantile, margin: settings.margin, elapsedMs: lastAt - firstAt };
    const guardrails = checkGuardrails({ ...trial, expectedShare, settings, comparisons, slices, newGroups, evals });
    const verdict = verdictOf(trial, comparisons, { guardrails, evals });
    return [{ comparisons, verdict: { ...verdict, guardrails, slices, newGroups } }];
  });
  return {
    name,
    service,
    environment,
    control: controlName,
    margin: settings.margin,
    firstAt: iso(firstAt),
    lastAt: iso(lastAt),
    variants,
    mixedUnits,
    verdicts: results.map(({ verdict }) => verdict),
    comparisons: results.flatMap(({ comparisons }) => comparisons),
    warnings: warningsOf(stored, settings, variants),
    evals: allEvals,
  };
}

/** The variants that were seen or planned, the control first. */
function splitOf({ arms }: StoredExperiment, settings: ExperimentSettings, control: string): Experiment["variants"] {
  const weights = new Map(settings.weights ? Object.entries(settings.weights) : arms.map((arm) => [arm.variant, 1]));
  const [allUnits, allWeights] = [sum(arms.map(({ units }) => units)), sum([...weights.values()])];
  return [...new Set([...arms.map(({ variant }) => variant), ...weights.keys()])]
    .sort((a, b) => Number(b === control) - Number(a === control) || a.localeCompare(b, "en"))
    .map((variant) => {
      const { units = 0, sessions = 0, coverage } = arms.find((arm) => arm.variant === variant) ?? {};
      const expectedShare = (weights.get(variant) ?? 0) / allWeights;
      const measured = METRIC_NAMES.map((metric) => [metric, coverage?.[metric].y ?? 0]);
      const measuredSessions = Object.fromEntries(measured) as Record<MetricName, number>;
      return { variant, units, sessions, measuredSessions, share: units / Math.max(1, allUnits), expectedShare };
    });
}

function warningsOf(
  stored: StoredExperiment,
  settings: ExperimentSettings,
  variants: Experiment["variants"],
): Warning[] {
  const { name, arms, mixedUnits } = stored;
  const warnings: Warning[] = [];
  const seen = arms.map(({ variant }) => variant);
  const control = controlOf(seen, settings.control);
  if (seen.length > 0 && !seen.includes(control)) {
    warnings.push({ kind: "no_control", message: missingControl(name, seen, settings.control) });
  } else if (seen.length === 1) {
    const message = `Nothing is compared, since every unit is in the control, "${control}". Send another variant from the sessions with the change.`;
    warnings.push({ kind: "no_variant", message });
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
      message: `Only the ${VARIANTS_PER_EXPERIMENT} largest variants are shown, and none that is past the limits in distinctNames.`,
    });
  }
  return warnings;
}
