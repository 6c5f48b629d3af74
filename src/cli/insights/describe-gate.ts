import { type Gate, uncheckedBy } from "../../insights/evals/gate.ts";
import { type Column, plain, table } from "../output.ts";
import { COMPARISON_COLUMNS, describeEvalComparison, sliceTables } from "./describe-experiments.ts";

export const GATE_COLUMNS: readonly Column<Gate["comparisons"][number]>[] = [
  ...COMPARISON_COLUMNS,
  { heading: "Covers", cell: ({ covers }) => covers },
];

type VariantResults = Pick<Gate, "evals" | "comparisons" | "tools" | "newGroups"> & { variant: string };

export function byVariant({ evals, comparisons, tools, newGroups }: Gate): VariantResults[] {
  return [...new Set([...evals, ...comparisons].map(({ variant }) => variant))].map((variant) => {
    const own = <Row extends { variant: string }>(rows: Row[]): Row[] => rows.filter((row) => row.variant === variant);
    return { variant, evals: own(evals), comparisons: own(comparisons), tools: own(tools), newGroups: own(newGroups) };
  });
}

export function describeGate(gate: Gate): string {
  const { regressions } = gate;
  return [
    ...byVariant(gate).map(({ variant, evals, comparisons, tools, newGroups }) =>
      [
        plain(`${variant} against the control`),
        ...evals.map(describeEvalComparison),
        ...(comparisons.length > 0 ? [table(comparisons, GATE_COLUMNS)] : []),
        ...sliceTables(tools, newGroups),
      ].join("\n"),
    ),
    [
      ...uncheckedBy(gate).map((line) => `Not checked: ${line}`),
      plain(regressions.length > 0 ? `Regression: ${regressions.join("; ")}.` : "No regression was shown."),
    ].join("\n"),
  ].join("\n\n");
}
