import { type Arm, METRIC_NAMES, METRICS } from "../../model/experiment.ts";
import { type Moments, sequentialQuantile, studentQuantile } from "../../shared/estimate.ts";
import { relativeChange } from "./relative-change.ts";
import type { Comparison } from "./schema.ts";

/** The chance that an experiment which changes nothing ever shows a significant change, on any metric or variant. */
const FALSE_WIN_RATE = 0.05;
/** Below this the units' spread is too poorly known for an interval that is looked at again and again. */
const MIN_UNITS = 30;
/** A single look can allow for a poorly known spread with Student's quantile, down to this many. */
export const MIN_UNITS_FOR_ONE_LOOK = 3;

/** The width of an interval in standard errors, given the units on each side. */
export type Quantile = (controlUnits: number, units: number) => number;

/** The allowance is split between all metrics, even those with no data yet, since they may get some later. */
export function anyNumberOfLooks(variantsCompared: number): Quantile {
  const alpha = FALSE_WIN_RATE / (METRIC_NAMES.length * variantsCompared);
  return (controlUnits, units) =>
    Math.min(controlUnits, units) < MIN_UNITS
      ? Number.POSITIVE_INFINITY
      : sequentialQuantile(controlUnits, units, alpha);
}

/** For finished runs, which are compared once. `z` is the width that many units would need. */
export function oneLookAt(z: number): Quantile {
  return (controlUnits, units) => {
    const fewest = Math.min(controlUnits, units);
    return fewest < MIN_UNITS_FOR_ONE_LOOK ? Number.POSITIVE_INFINITY : studentQuantile(z, fewest - 1);
  };
}

/** A plain 95% interval. */
export const oneLook: Quantile = oneLookAt(1.96);

/** A comparison for each metric that both sides have data for. */
export function compareArms(control: Arm, arm: Arm, quantile: Quantile): Comparison[] {
  return METRIC_NAMES.flatMap((metric): Comparison[] => {
    const [before, after] = [control.metrics[metric], arm.metrics[metric]];
    if (before.units === 0 || after.units === 0) return [];
    // No errors on either side is a result. No tool calls or cache hits on either side means that none are sent.
    if (before.y + after.y === 0 && !["errors", "outcome"].includes(METRICS[metric].role)) return [];
    const { change, low, high } = relativeChange(before, after, quantile(before.units, after.units));
    const rose = low > 0;
    const significant = rose || (high !== null && high < 0);
    const direction = rose === METRICS[metric].higherIsBetter ? "better" : "worse";
    return [
      {
        metric,
        variant: arm.variant,
        controlValue: before.y / before.x,
        value: after.y / after.x,
        change,
        low,
        high,
        significant,
        direction: significant ? direction : null,
        controlUnits: before.units,
        units: after.units,
      },
    ];
  });
}

/** The arm as it would stand after `factor` times as much of the same traffic. */
export function scaleArm(arm: Arm, factor: number): Arm {
  const scale = ({ units, x, y, xx, yy, xy }: Moments): Moments => ({
    units: units * factor,
    x: x * factor,
    y: y * factor,
    xx: xx * factor,
    yy: yy * factor,
    xy: xy * factor,
  });
  const metrics = Object.fromEntries(METRIC_NAMES.map((metric) => [metric, scale(arm.metrics[metric])]));
  return { ...arm, units: arm.units * factor, metrics: metrics as Arm["metrics"] };
}
