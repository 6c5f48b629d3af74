import Table from "cli-table3";
import { formatCount } from "../shared/format.ts";

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, process.stdout.isTTY ? 2 : undefined));
}

/** For people, on standard error, so that it never mixes with `--json`. */
export function tell(text: string): void {
  process.stderr.write(`${text}\n`);
}

/** Users' text on one line, with nothing in it that a terminal would act on. */
export function plain(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ");
}

export interface Column<Row> {
  heading: string;
  cell(row: Row): string;
  alignRight?: boolean;
}

const SHORT_TABLE_ROWS = 12;

const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid";
const NO_BORDERS = Object.fromEntries(BORDERS.split(" ").map((border) => [border, ""]));

/** Without borders or colour, so that it survives being pasted. */
export function table<Row>(rows: readonly Row[], columns: readonly Column<Row>[]): string {
  const grid = new Table({
    head: columns.map(({ heading }) => heading),
    colAligns: columns.map(({ alignRight }) => (alignRight ? "right" : "left")),
    chars: { ...NO_BORDERS, middle: "" },
    style: { head: [], border: [], "padding-left": 2, "padding-right": 0 },
  });
  for (const row of rows) grid.push(columns.map(({ cell }) => plain(cell(row))));
  return grid
    .toString()
    .split("\n")
    .map((line) => line.trimEnd())
    .join("\n");
}

/** The first rows of a long table under its title, and how many are left out. Empty when there are no rows. */
export function shortTable<Row>(title: string, rows: readonly Row[], columns: readonly Column<NoInfer<Row>>[]): string {
  if (rows.length === 0) return "";
  const rest = rows.length - SHORT_TABLE_ROWS;
  const note = rest > 0 ? `  … and ${formatCount(rest)} more. --json lists them all.` : "";
  return [title, table(rows.slice(0, SHORT_TABLE_ROWS), columns), note].filter(Boolean).join("\n");
}
