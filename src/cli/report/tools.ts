import { UNKNOWN } from "../../events/error-classes.ts";
import { addByClass, allByClass, hiddenNote, unknownOf } from "../../model/failure-counts.ts";
import { counted, formatCount, formatPercent, truncate } from "../../shared/format.ts";
import { sumOf } from "../../shared/group-by.ts";
import { formatNines, ninesOf } from "../../shared/nines.ts";
import { ALL_TIME } from "../../shared/time.ts";
import type { Slice } from "../../store/series.ts";
import { listTools, type ToolHealth } from "../../store/tools.ts";
import { type Column, plain, table } from "../output.ts";
import { scopeColumn } from "./scope-column.ts";
import type { Section } from "./section.ts";

const ROWS_SHOWN = 20;
const MODELS_SHOWN = 10;
/** With fewer calls, even a clean record does not support one nine. */
const MIN_CALLS_FOR_NINES = 35;

type Tally = Pick<ToolHealth, "calls" | "failures" | "byClass" | "hiddenFailures" | "hiddenByClass">;

const failedOf = ({ failures, hiddenFailures }: Tally): number => failures + hiddenFailures;
const successOf = (tally: Tally): string => formatPercent(1 - failedOf(tally) / tally.calls);
const ninesIn = (tally: Tally): string | undefined =>
  tally.calls < MIN_CALLS_FOR_NINES ? undefined : formatNines(ninesOf(unknownOf(tally), tally.calls));

const TOOL_COLUMN: Column<ToolHealth> = { heading: "Tool", cell: ({ tool }) => truncate(tool, 36) };
const MODEL_COLUMN: Column<{ model: string }> = { heading: "Model", cell: ({ model }) => truncate(model, 28) };
const COLUMNS: readonly Column<Tally>[] = [
  { heading: "Calls", cell: ({ calls }) => formatCount(calls), alignRight: true },
  { heading: "Success", cell: successOf, alignRight: true },
  { heading: "Nines", cell: (tally) => ninesIn(tally) ?? "-", alignRight: true },
  { heading: "Failures", cell: describeClasses },
];

export const toolSection: Section = async ({ store }) => {
  const tools = await listTools(store.db, ALL_TIME);
  return { data: { tools }, text: () => (tools.length > 0 ? describeHealth(tools) : "No tool calls were found.") };
};

export function describeHealth(tools: readonly ToolHealth[]): string {
  return [describeAll(addTallies(tools)), ...describeModels(tools), describeTools(tools)].join("\n\n");
}

export function describeSlices(dimension: string, slices: readonly Slice[]): string {
  const heading = plain(dimension);
  const key: Column<Slice> = { heading, cell: ({ key }) => truncate(key, 36) || "(none)" };
  const rows = listed(`By ${heading}, the busiest first`, slices, ROWS_SHOWN, [key, ...COLUMNS]);
  return `${describeAll(addTallies(slices))}\n\n${rows}`;
}

function describeAll(all: Tally): string {
  const nines = ninesIn(all);
  return [
    `${counted(all.calls, "tool call")}: ${successOf(all)} succeeded, ` +
      `${formatCount(failedOf(all) - unknownOf(all))} failed for an expected cause and ` +
      `${formatCount(unknownOf(all))} as Unknown${nines ? ` (${nines} nines)` : ""}.`,
    ...(all.hiddenFailures > 0
      ? [
          `Hidden failures among them: ${formatCount(all.hiddenFailures)}. The tool reported success, and returned an error as its result.`,
        ]
      : []),
    "Unknown is what no rule explains: a bug in the harness or a tool. Nines count only those: 2.0 is 1 call in 100.",
    `"≥" means at least, with 95% confidence. Rows with under ${MIN_CALLS_FOR_NINES} calls show no nines.`,
  ].join("\n");
}

function describeModels(tools: readonly ToolHealth[]): string[] {
  const byModel = new Map<string, Tally & { model: string }>();
  for (const row of tools) {
    const earlier = byModel.get(row.model);
    byModel.set(row.model, earlier ? { ...addTallies([earlier, row]), model: row.model } : row);
  }
  if (byModel.size < 2) return [];
  const models = [...byModel.values()].sort((a, b) => b.calls - a.calls);
  return [listed("Models, the busiest first", models, MODELS_SHOWN, [MODEL_COLUMN, ...COLUMNS])];
}

function describeTools(tools: readonly ToolHealth[]): string {
  const worstFirst = tools.toSorted(
    (a, b) => unknownOf(b) - unknownOf(a) || failedOf(b) - failedOf(a) || b.calls - a.calls,
  );
  const columns = [...scopeColumn(tools), TOOL_COLUMN, MODEL_COLUMN, ...COLUMNS];
  return listed("Tools by model, the worst first", worstFirst, ROWS_SHOWN, columns);
}

function listed<Row extends Tally>(
  heading: string,
  rows: readonly Row[],
  most: number,
  columns: readonly Column<NoInfer<Row>>[],
): string {
  const shown = `${heading}\n${table(rows.slice(0, most), columns)}`;
  if (rows.length <= most) return shown;
  const others = addTallies(rows.slice(most));
  const rest = `${counted(others.calls, "call")} and ${counted(failedOf(others), "failure")}`;
  return `${shown}\n  … and ${formatCount(rows.length - most)} more, with ${rest}. --json lists them all.`;
}

function addTallies(tallies: readonly Tally[]): Tally {
  const total = (field: "calls" | "failures" | "hiddenFailures"): number => sumOf(tallies, (tally) => tally[field]);
  return {
    calls: total("calls"),
    failures: total("failures"),
    hiddenFailures: total("hiddenFailures"),
    byClass: addByClass(tallies.map(({ byClass }) => byClass)),
    hiddenByClass: addByClass(tallies.map(({ hiddenByClass }) => hiddenByClass)),
  };
}

function describeClasses(tally: Tally): string {
  return Object.entries(allByClass(tally))
    .sort(([a, aCount], [b, bCount]) => Number(b === UNKNOWN) - Number(a === UNKNOWN) || bCount - aCount)
    .map(
      ([errorClass, count]) =>
        `${formatCount(count)} ${errorClass}${hiddenNote(tally.hiddenByClass[errorClass] ?? 0, count)}`,
    )
    .join(", ");
}
