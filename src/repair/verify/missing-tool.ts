import { counted, formatCount, truncate } from "../../shared/format.ts";
import type { Cell, ToolCell } from "../../store/repair-evidence.ts";
import { sum } from "../counts.ts";
import { onVersions, versionsThatMayBeFixed } from "./versions.ts";

/** With fewer calls due, chance or the work at hand explains that there are none. */
const MIN_CALLS_DUE = 10;
const NAMES_SHOWN = 3;

export interface ToolTraffic {
  /** The problem's own calls up to the close. */
  before: readonly Cell[];
  /** The calls of every tool. */
  episode: readonly ToolCell[];
  after: readonly ToolCell[];
}

/** The words for a tool that the versions which may hold the fix do not call, though they are in use. */
export function missingToolText(tool: string, { before, episode, after }: ToolTraffic): string | undefined {
  const none = { model: "", failures: 0, sessions: 0, firstCallAt: 0, firstFailureAt: 0, lastFailureAt: 0 };
  const later = versionsThatMayBeFixed(
    before,
    after.map((cell) => ({ ...none, ...cell })),
  );
  const cells = after.filter(({ version }) => later.has(version) || (later.size === 0 && version === ""));
  const own = episode.filter((cell) => cell.tool === tool);
  const due = (sum(cells, "calls") * sum(own, "calls")) / Math.max(1, sum(episode, "calls"));
  if (due < MIN_CALLS_DUE || cells.some((cell) => cell.tool === tool)) return undefined;
  const known = new Set(episode.filter(({ version }) => !later.has(version)).map((cell) => cell.tool));
  const added = [...new Set(cells.map((cell) => cell.tool))].filter((name) => !known.has(name)).slice(0, NAMES_SHOWN);
  return [
    `Not verified: ${truncate(tool, 80)} is no longer called${onVersions(cells)}.`,
    `About ${formatCount(due)} of the ${counted(sum(cells, "calls"), "call")} there would have been its own.`,
    added.length > 0 && `New there: ${added.map((name) => truncate(name, 80)).join(", ")}.`,
    "If it was renamed or removed on purpose, close this as not planned.",
  ]
    .filter(Boolean)
    .join(" ");
}
