import type { Evals } from "../../insights/evals/evals.ts";
import type { EvalComparison } from "../../insights/evals/schema.ts";
import type { Comparison, Experiment } from "../../insights/experiments/schema.ts";
import { formatUsd } from "../../insights/format.ts";
import { METRICS } from "../../model/experiment.ts";
import { formatCompact, formatCount, formatPercent, truncate } from "../../shared/format.ts";
import { type Column, plain, table } from "../output.ts";

const signed = (change: number): string => `${change < 0 ? "" : "+"}${(change * 100).toFixed(1)}%`;

function amount({ metric }: Comparison, value: number): string {
  const { unit } = METRICS[metric];
  if (unit === "share") return formatPercent(value);
  if (unit === "ms") return `${(value / 1000).toPrecision(value < 1e6 ? 3 : 7)} s`;
  if (unit === "usd") return formatUsd(value);
  return value < 1000 ? value.toFixed(1) : formatCompact(value);
}

function interval({ low, high, value, controlValue }: Comparison): string {
  if (value === 0 && controlValue === 0) return "none on either side";
  if (high !== null) return `${signed(low)} to ${signed(high)}`;
  return low > -1 ? `${signed(low)} or more` : "too little data";
}

const COMPARISON_COLUMNS: readonly Column<Comparison>[] = [
  { heading: "Metric", cell: ({ metric }) => METRICS[metric].label },
  { heading: "Control", cell: (row) => amount(row, row.controlValue), alignRight: true },
  { heading: "Variant", cell: (row) => amount(row, row.value), alignRight: true },
  { heading: "Change", cell: ({ change }) => (change === null ? "-" : signed(change)), alignRight: true },
  { heading: "Interval", cell: interval },
  { heading: "Units", cell: (row) => formatCount(row.controlUnits + row.units), alignRight: true },
  { heading: "", cell: ({ direction }) => direction ?? "" },
];

export function comparisonTable(comparisons: readonly Comparison[]): string {
  return table(comparisons, COMPARISON_COLUMNS);
}

export function describeExperiments(experiments: readonly Experiment[]): string {
  if (experiments.length === 0) return "";
  const scopes = new Set(experiments.map(({ service, environment }) => `${service}/${environment}`));
  const hasSatisfaction = experiments.some(({ comparisons }) =>
    comparisons.some(({ metric }) => metric === "satisfaction"),
  );
  return [
    ...experiments.map((experiment) => describeExperiment(experiment, scopes.size > 1)),
    "A unit is a user, or else a session. The 95% intervals hold together, however often you look." +
      (hasSatisfaction ? "\nSatisfaction is model-labelled, unless the harness sent its own score." : ""),
  ].join("\n\n");
}

function describeExperiment(experiment: Experiment, withScope: boolean): string {
  const { name, service, environment, variants, verdicts, comparisons, warnings, evals } = experiment;
  const split = variants.map(({ variant, units }) => `${variant} ${formatCount(units)}`).join(", ");
  return [
    plain(`Experiment ${name}${withScope ? ` in ${service}/${environment}` : ""} (units: ${split})`),
    ...warnings.map(({ message }) => plain(`  Warning: ${message}`)),
    ...verdicts.flatMap(({ variant, summary }) => [
      plain(`  ${variant} against ${experiment.control}. ${summary}`),
      comparisonTable(comparisons.filter((comparison) => comparison.variant === variant)),
      ...evals.filter((result) => result.variant === variant).map(describeEvalComparison),
    ]),
  ].join("\n");
}

export function describeEvalComparison({ suite, summary, unpairedTasks, largestRegressions }: EvalComparison): string {
  const unpaired = unpairedTasks > 0 ? ` Run on one side only, and left out: ${formatCount(unpairedTasks)}.` : "";
  const regressions = largestRegressions.map(({ task }) => truncate(task, 40)).join(", ");
  const lines = [`  Offline, ${suite}. ${summary}${unpaired}`, regressions && `    Fell most: ${regressions}`];
  return lines.filter(Boolean).map(plain).join("\n");
}

export function describeEvals({ scores, comparisons }: Evals): string {
  if (scores.length === 0) return "";
  return [
    "Evals",
    table(scores, [
      { heading: "Service", cell: ({ service }) => truncate(service, 24) },
      { heading: "Suite", cell: ({ suite }) => truncate(suite, 30) },
      { heading: "Model", cell: ({ model }) => truncate(model, 28) },
      { heading: "Harness", cell: ({ harnessVersion }) => truncate(harnessVersion, 16) },
      { heading: "Tasks", cell: ({ tasks }) => formatCount(tasks), alignRight: true },
      { heading: "Score", cell: ({ score }) => formatPercent(score), alignRight: true },
      { heading: "95% interval", cell: ({ low, high }) => `${formatPercent(low)} to ${formatPercent(high)}` },
    ]),
    ...comparisons.flatMap((result) => [
      plain(`${result.experiment}: ${result.variant} against ${result.control}`),
      describeEvalComparison(result),
    ]),
  ].join("\n");
}
