import { UNKNOWN } from "../../events/error-classes.ts";
import { hiddenNote } from "../../model/failure-counts.ts";
import { formatCount, formatDate, truncate } from "../../shared/format.ts";
import { ALL_TIME } from "../../shared/time.ts";
import { type Group, listGroups } from "../../store/groups.ts";
import { type Column, table } from "../output.ts";
import { scopeColumn } from "./scope-column.ts";
import type { Section } from "./section.ts";

const ROWS_SHOWN = 10;

const COLUMNS: readonly Column<Group>[] = [
  {
    heading: "Count",
    cell: ({ count, hiddenCount }) => formatCount(count) + hiddenNote(hiddenCount, count),
    alignRight: true,
  },
  { heading: "Sessions", cell: ({ sessions }) => formatCount(sessions), alignRight: true },
  { heading: "Tool", cell: ({ tool }) => truncate(tool, 28) },
];
const CLASS: Column<Group> = { heading: "Class", cell: ({ errorClass }) => errorClass };
/** Tells a bug that is still there from one that is long gone. */
const LAST_SEEN: Column<Group> = { heading: "Last seen", cell: ({ lastSeen }) => formatDate(lastSeen) };
const titleOf = (length: number): Column<Group> => ({ heading: "Error", cell: ({ title }) => truncate(title, length) });

export const groupSection: Section = async ({ store }) => {
  const groups = await listGroups(store.db, ALL_TIME);
  const bugs = groups.filter(({ errorClass }) => errorClass === UNKNOWN);
  const expected = groups.filter(({ errorClass }) => errorClass !== UNKNOWN);
  const columns = [...scopeColumn(groups), ...COLUMNS];
  const text = (): string =>
    [
      ...describe("Unknown errors, which are bugs", bugs, [...columns, LAST_SEEN, titleOf(100)]),
      ...describe("Expected errors", expected, [...columns, CLASS, titleOf(76)]),
    ].join("\n\n");
  return { data: { groups }, text };
};

function describe(heading: string, groups: readonly Group[], columns: readonly Column<Group>[]): string[] {
  if (groups.length === 0) return [];
  const extent =
    groups.length > ROWS_SHOWN ? `: the largest ${ROWS_SHOWN} of ${formatCount(groups.length)} groups` : "";
  return [`${heading}${extent}\n${table(groups.slice(0, ROWS_SHOWN), columns)}`];
}
