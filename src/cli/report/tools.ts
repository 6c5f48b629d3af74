import { UNKNOWN } from "../../events/error-classes.ts";
import { counted, formatCount, formatPercent, truncate } from "../../shared/format.ts";
import { formatNines, ninesOf } from "../../shared/nines.ts";
import { ALL_TIME } from "../../shared/time.ts";
import { listTools, type ToolHealth } from "../../store/tools.ts";
import { type Column, table } from "../output.ts";
import { scopeColumn } from "./scope-column.ts";
import type { Section } from "./section.ts";

const ROWS_SHOWN = 30;

const COLUMNS: readonly Column<ToolHealth>[] = [
  { heading: "Tool", cell: ({ tool }) => truncate(tool, 36) },
  { heading: "Model", cell: ({ model }) => truncate(model, 28) },
  { heading: "Calls", cell: ({ calls }) => formatCount(calls), alignRight: true },
  { heading: "Success", cell: ({ successRate }) => formatPercent(successRate), alignRight: true },
  { heading: "Nines", cell: formatNines, alignRight: true },
  { heading: "Failures", cell: ({ byClass }) => describeClasses(byClass) },
];

export const toolSection: Section = async ({ store }) => {
  const tools = await listTools(store.db, ALL_TIME);
  return { data: { tools }, text: () => (tools.length > 0 ? describeTools(tools) : "No tool calls were found.") };
};

const bugsOf = ({ byClass }: ToolHealth): number => byClass[UNKNOWN] ?? 0;

function describeTools(tools: readonly ToolHealth[]): string {
  const total = (rows: readonly ToolHealth[], count: (row: ToolHealth) => number): number =>
    rows.reduce((sum, row) => sum + count(row), 0);
  const [calls, failures, bugs] = [
    total(tools, (row) => row.calls),
    total(tools, (row) => row.failures),
    total(tools, bugsOf),
  ];
  const worstFirst = tools.toSorted((a, b) => bugsOf(b) - bugsOf(a) || b.failures - a.failures || b.calls - a.calls);
  const rest = worstFirst.slice(ROWS_SHOWN);
  const restCounts = `${counted(
    total(rest, (row) => row.calls),
    "call",
  )} and ${counted(
    total(rest, (row) => row.failures),
    "failure",
  )}`;
  return [
    `${counted(calls, "tool call")}: ${formatPercent(1 - failures / calls)} succeeded, ` +
      `${formatCount(failures - bugs)} failed for an expected cause and ${formatCount(bugs)} as Unknown ` +
      `(${formatNines(ninesOf(bugs, calls))} nines).`,
    "Nines count Unknown failures alone, the harness's own bugs. ≥ marks what the sample supports at 95%.",
    "",
    "Tools by model, the worst first",
    table(worstFirst.slice(0, ROWS_SHOWN), [...scopeColumn(tools), ...COLUMNS]),
    ...(rest.length > 0
      ? [`  … and ${formatCount(rest.length)} more, with ${restCounts}. --json lists them all.`]
      : []),
  ].join("\n");
}

function describeClasses(byClass: Record<string, number>): string {
  return Object.entries(byClass)
    .sort(([a, aCount], [b, bCount]) => Number(b === UNKNOWN) - Number(a === UNKNOWN) || bCount - aCount)
    .map(([errorClass, count]) => `${formatCount(count)} ${errorClass}`)
    .join(", ");
}
