import type { Evals } from "../../insights/evals/evals.ts";
import type { EvalComparison } from "../../insights/evals/schema.ts";
import { describeCoverage, describeUnmeasured } from "../../insights/experiments/coverage.ts";
import type { Comparison, Experiment, Guardrail, NewGroup, Slice } from "../../insights/experiments/schema.ts";
import { sliceResult } from "../../insights/experiments/slices.ts";
import { formatUsd } from "../../insights/format.ts";
import { METRICS } from "../../model/experiment.ts";
import { counted, formatCompact, formatCount, formatPercent, truncate } from "../../shared/format.ts";
import { type Column, plain, shortTable, table } from "../output.ts";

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

export const COMPARISON_COLUMNS: readonly Column<Comparison>[] = [
  { heading: "Metric", cell: ({ metric }) => METRICS[metric].label },
  { heading: "Control", cell: (row) => amount(row, row.controlValue), alignRight: true },
  { heading: "Variant", cell: (row) => amount(row, row.value), alignRight: true },
  { heading: "Change", cell: ({ change }) => (change === null ? "-" : signed(change)), alignRight: true },
  { heading: "Interval", cell: interval },
  { heading: "Units", cell: (row) => formatCount(row.controlUnits + row.units), alignRight: true },
  { heading: "", cell: ({ direction }) => direction ?? "" },
];

const failuresOf = (failures: number, calls: number): string =>
  calls > 0 ? `${formatCount(failures)} of ${formatCount(calls)}` : "no calls";

/** What follows a slice's name. */
export const SLICE_COLUMNS: readonly Column<Slice>[] = [
  { heading: "Failed in control", cell: (row) => failuresOf(row.controlFailures, row.controlCalls), alignRight: true },
  { heading: "In variant", cell: (row) => failuresOf(row.failures, row.calls), alignRight: true },
  { heading: "Result", cell: sliceResult },
];

/** What follows a new group's title. */
export const NEW_GROUP_COLUMNS: readonly Column<NewGroup>[] = [
  { heading: "Calls", cell: ({ calls }) => formatCount(calls), alignRight: true },
  { heading: "Units", cell: ({ units }) => formatCount(units), alignRight: true },
  { heading: "Result", cell: ({ significant }) => (significant ? "new" : "too rare to tell from chance") },
];

export function sliceTables(slices: readonly Slice[], newGroups: readonly NewGroup[]): string[] {
  return [
    shortTable("  Tool errors, allowing for how many were looked at", slices, [
      { heading: "Of", cell: ({ dimension, value }) => `${dimension} ${truncate(value, 40)}` },
      ...SLICE_COLUMNS,
    ]),
    shortTable("  Unknown errors that the control does not have", newGroups, [
      { heading: "Error", cell: ({ title }) => truncate(title, 60) },
      ...NEW_GROUP_COLUMNS,
    ]),
  ].filter(Boolean);
}

function describeGuardrails(guardrails: readonly Guardrail[]): string[] {
  return (["failed", "unchecked", "passed"] as const).flatMap((status) => {
    const kinds = guardrails.filter((one) => one.status === status).map(({ kind }) => kind.replaceAll("_", " "));
    return kinds.length > 0 ? [`  Guardrails ${status}: ${kinds.join(", ")}.`] : [];
  });
}

export const describeMoreExperiments = (count: number): string =>
  count > 0 ? `Left out: ${counted(count, "experiment")} with older traffic. Ask for one with --name.` : "";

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
    ...verdicts.flatMap(({ variant, summary, guardrails, slices, newGroups }) => [
      plain(`  ${variant} against ${experiment.control}. ${summary}`),
      table(
        comparisons.filter((comparison) => comparison.variant === variant),
        [
          ...COMPARISON_COLUMNS,
          { heading: "Covers", cell: ({ metric }) => describeCoverage(experiment, variant, metric) },
        ],
      ),
      ...describeUnmeasured(experiment, variant).map((line) => plain(`  ${line}`)),
      ...describeGuardrails(guardrails),
      ...sliceTables(
        slices.filter(({ direction }) => direction !== null),
        newGroups,
      ),
      ...evals.filter((result) => result.variant === variant).map(describeEvalComparison),
    ]),
  ].join("\n");
}

export function describeEvalComparison(comparison: EvalComparison): string {
  const { suite, summary, unpairedTasks, largestRegressions, regressedTasks } = comparison;
  const rest = regressedTasks - largestRegressions.length;
  const unpaired = unpairedTasks > 0 ? ` Run on one side only, and left out: ${formatCount(unpairedTasks)}.` : "";
  const regressions = largestRegressions.map(({ task }) => truncate(task, 40)).join(", ");
  const lines = [
    `  Offline, ${suite}. ${summary}${unpaired}`,
    regressions && `    Fell most: ${regressions}${rest > 0 ? `, and ${formatCount(rest)} more` : ""}`,
  ];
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
