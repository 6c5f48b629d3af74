import { DEFAULT_SCOPE } from "../../events/common.ts";
import type { Release } from "../../model/release.ts";
import { counted, formatCount, formatDate, truncate } from "../../shared/format.ts";
import { ALL_TIME } from "../../shared/time.ts";
import { EVERY_ROW } from "../../store/filter.ts";
import { type Column, plain, table } from "../output.ts";
import { scopeColumn } from "./scope-column.ts";
import type { Section } from "./section.ts";

const ROWS_SHOWN = 10;
const VERDICTS = { promote: "promote", roll_back: "roll back", too_early: "too early" };

const COLUMNS: readonly Column<Release>[] = [
  { heading: "Version", cell: ({ version }) => truncate(version, 28) },
  { heading: "First seen", cell: ({ firstSeen }) => formatDate(firstSeen) },
  { heading: "Sessions", cell: ({ sessions }) => formatCount(sessions), alignRight: true },
  { heading: "Verdict", cell: ({ verdict }) => VERDICTS[verdict] },
  {
    heading: "Against",
    cell: ({ comparedWith, baselineVersions }) =>
      `${truncate(baselineVersions.toReversed().join(", "), 40)}${comparedWith === "previous" ? ", before it" : ""}`,
  },
];

export const releaseSection: Section = async (runtime) => {
  const { listReleases } = await import("../../releases/releases.ts");
  const releases = await listReleases(runtime, ALL_TIME, EVERY_ROW, ALL_TIME.to);
  const judged = releases.filter(({ comparedWith }) => comparedWith !== "nothing");
  const extent = judged.length > ROWS_SHOWN ? `: the latest ${ROWS_SHOWN} of ${formatCount(judged.length)}` : "";
  const text = (): string =>
    [
      `Releases${extent}\n${table(judged.slice(0, ROWS_SHOWN), [...scopeColumn(judged), ...COLUMNS])}`,
      ...judged
        .filter(({ verdict }) => verdict === "roll_back")
        .slice(0, ROWS_SHOWN)
        .map(describeRelease),
    ].join("\n\n");
  return { data: { releases }, text: () => (judged.length > 0 ? text() : "") };
};

/** The verdict, and a line for each reason. */
export function describeRelease(release: Release): string {
  const { version, service, environment, verdict, reasons, newGroups } = release;
  const scope = [service, environment].filter((name) => name !== DEFAULT_SCOPE).join(", ");
  const groups = newGroups
    .slice(0, 3)
    .map(({ tool, title, count }) => `New in ${tool}, ${counted(count, "time")}: ${truncate(title, 100)}`);
  const heading = `${version}${scope && ` (${scope})`}: ${VERDICTS[verdict]}`;
  return [plain(heading), ...[...reasons, ...groups].map((line) => `  ${plain(line)}`)].join("\n");
}
