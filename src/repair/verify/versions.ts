import { counted, truncate } from "../../shared/format.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import { compareNumbers } from "../../shared/versions.ts";
import type { Cell } from "../../store/repair-evidence.ts";

/** Unlike 9.9-dev, which may be numbered ahead of the release that will hold the fix. */
const isRelease = (version: string): boolean => /\.\d+$/.test(version);

function byVersion(cells: readonly Cell[]): Map<string, { failures: number; firstCallAt: number }> {
  const versioned = cells.filter(({ version }) => version !== "");
  return new Map(
    groupBy(versioned, ({ version }) => version).map((own) => [
      own[0].version,
      { failures: sumOf(own, (cell) => cell.failures), firstCallAt: Math.min(...own.map((cell) => cell.firstCallAt)) },
    ]),
  );
}

/**
 * The versions in use since the close that may hold the fix. `before` is all traffic up to the close.
 *
 * One that was already out counts only while it is clean, and later than every version that failed: the fix may have
 * shipped before the issue was closed, but nothing says so. One that is new counts unless its number is below that of
 * a release that failed, or of the version that failed most, which makes it an old client that had not called before.
 */
export function versionsThatMayBeFixed(before: readonly Cell[], after: readonly Cell[]): Set<string> {
  const earlier = byVersion(before);
  const failing = [...earlier]
    .filter(([, { failures }]) => failures > 0)
    .sort(([, a], [, b]) => b.failures - a.failures);
  const floors = failing.map(([version]) => version).filter((version, rank) => rank === 0 || isRelease(version));
  const fixed = [...byVersion(after)].filter(([version, { failures }]) => {
    const known = earlier.get(version);
    if (!known) return floors.every((floor) => compareNumbers(version, floor) >= 0);
    const isLater = failing.every(
      ([other, { firstCallAt }]) => (compareNumbers(version, other) || known.firstCallAt - firstCallAt) > 0,
    );
    return isLater && failures === 0;
  });
  return new Set(fixed.map(([version]) => version));
}

/** The earliest first. */
export function inReleaseOrder(cells: readonly Cell[]): string[] {
  return [...byVersion(cells)]
    .sort(([a, first], [b, second]) => compareNumbers(a, b) || first.firstCallAt - second.firstCallAt)
    .map(([version]) => version);
}

/** A version that only hid the fault shows no failure, and must still count as one that failed. */
export function withDisproved(before: readonly Cell[], disproved: readonly string[]): Cell[] {
  return before.map((cell) => (disproved.includes(cell.version) ? { ...cell, failures: cell.failures || 1 } : cell));
}

export interface Candidates {
  /** Undefined for all of them. */
  versions: ReadonlySet<string> | undefined;
  /** Only calls from after the time that a deploy is allowed to take. */
  awaitsDeploy: boolean;
  /** Failures among them disprove the fix. */
  canFail: boolean;
}

/** Which calls since the close may hold the fix. */
export function callsThatMayHoldFix(before: readonly Cell[], after: readonly Cell[], isVerified: boolean): Candidates {
  const versions = versionsThatMayBeFixed(before, after);
  if (versions.size > 0) return { versions, awaitsDeploy: false, canFail: true };
  // With no later version, the fix may be on its way, or be one that needs no release.
  const isUnversioned = after.every(({ version }) => version === "");
  const hasStopped = isUnversioned && after.every(({ failures }) => failures === 0);
  return { versions: undefined, awaitsDeploy: !hasStopped, canFail: isUnversioned || isVerified };
}

/** " on harness 1.4.3, 1.4.4", or nothing for calls without a version. */
export function onVersions(cells: readonly { version: string }[]): string {
  const versions = [...new Set(cells.map(({ version }) => truncate(version, 40)).filter(Boolean))];
  const more = versions.length > 3 ? ` and ${versions.length - 3} more` : "";
  return versions.length > 0 ? ` on harness ${versions.slice(0, 3).join(", ")}${more}` : "";
}

/** For the calls since the close, when none is of a later version. A fix that kept its number would never be disproved. */
export function sameVersionText(after: readonly Cell[]): string {
  const failing = after.filter(({ failures }) => failures > 0);
  if (failing.length === 0) return "";
  const failures = counted(
    sumOf(failing, (cell) => cell.failures),
    "failure",
  );
  return ` It goes on failing${onVersions(failing)}: ${failures} since the close. If the fix went out without a new version, it has not worked, so reopen the repair.`;
}
