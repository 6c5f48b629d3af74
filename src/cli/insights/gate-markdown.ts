import { type Gate, uncheckedBy } from "../../insights/evals/gate.ts";
import { codeBlock, inlineCode } from "../../repair/brief/escape.ts";
import { counted, formatCount } from "../../shared/format.ts";
import type { Column } from "../output.ts";
import { NEW_GROUP_COLUMNS, SLICE_COLUMNS } from "./describe-experiments.ts";
import { byVariant, GATE_COLUMNS } from "./describe-gate.ts";

/** Keeps the summary short enough for a comment. */
const MAX_ROWS = 25;
const MAX_SENTENCE_LENGTH = 400;

/** A bar ends a table's cell even inside code. */
const codeCell = (text: string): string => inlineCode(text.replaceAll("|", "｜"));

function leftOut(rows: readonly unknown[]): string {
  return rows.length > MAX_ROWS
    ? `\n\n… and ${formatCount(rows.length - MAX_ROWS)} more. \`--json\` lists them all.`
    : "";
}

function markdownTable<Row>(rows: readonly Row[], columns: readonly Column<NoInfer<Row>>[]): string {
  if (rows.length === 0) return "";
  const lines = [
    columns.map(({ heading }) => heading),
    columns.map(({ alignRight }) => (alignRight ? "--:" : "---")),
    ...rows.slice(0, MAX_ROWS).map((row) => columns.map(({ cell }) => cell(row))),
  ];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n") + leftOut(rows);
}

const list = (lines: readonly string[]): string =>
  lines
    .slice(0, MAX_ROWS)
    .map((line) => `- ${line}`)
    .join("\n") + leftOut(lines);

/** For a pull request. Users' text appears only as code, where it can be no link, image, mention or HTML. */
export function gateMarkdown(gate: Gate): string {
  const { regressed, regressions } = gate;
  const unchecked = uncheckedBy(gate);
  const blocks = [
    `## toolnines: ${regressed ? counted(regressions.length, "regression") : "no regression was shown"}`,
    list(regressions.map((regression) => inlineCode(regression, MAX_SENTENCE_LENGTH))),
    unchecked.length > 0 && `Not checked:\n\n${list(unchecked)}`,
    ...byVariant(gate).flatMap(({ variant, evals, comparisons, tools, newGroups }) => [
      `### ${inlineCode(variant)} against the control`,
      markdownTable(evals, [
        { heading: "Suite", cell: ({ suite }) => codeCell(suite) },
        // With no pairs, the summary may name the variants.
        { heading: "Result", cell: ({ tasks, summary }) => (tasks > 0 ? summary : codeCell(summary)) },
      ]),
      markdownTable(comparisons, GATE_COLUMNS),
      markdownTable(tools, [{ heading: "Tool", cell: ({ value }) => codeCell(value) }, ...SLICE_COLUMNS]),
      markdownTable(newGroups, [
        { heading: "Unknown error", cell: ({ title }) => codeCell(title) },
        ...NEW_GROUP_COLUMNS,
      ]),
    ]),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

export function refusalMarkdown(reason: string): string {
  return `## toolnines: the comparison could not run\n\n${codeBlock(reason, 2 * MAX_SENTENCE_LENGTH)}\n`;
}
