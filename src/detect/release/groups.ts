import { entryOf } from "../../shared/maps.ts";
import type { MatchedStratum } from "./blocks.ts";
import type { Unit } from "./samples.ts";

export interface GroupCount {
  id: string;
  tool: string;
  errorClass: string;
  /** Of the release. */
  count: number;
  sessions: number;
  baselineCount: number;
}

/** The error groups of either side, those that the release had most of first. */
export function countGroups(strata: readonly MatchedStratum[]): GroupCount[] {
  const classes = new Map<string, Map<string, Omit<GroupCount, "sessions"> & { sessions: Set<Unit> }>>();
  for (const { source, tool, failed } of strata) {
    if (source !== "tools") continue;
    for (const { sample, isRelease, unit } of failed) {
      for (const [errorClass, id] of sample.failures) {
        // A harness may declare a class for some of a group's failures and not for others.
        const ofClass = entryOf(classes, errorClass, () => new Map());
        const group = entryOf(ofClass, id, () => ({
          id,
          tool,
          errorClass,
          count: 0,
          baselineCount: 0,
          sessions: new Set<Unit>(),
        }));
        if (isRelease) {
          group.count++;
          group.sessions.add(unit);
        } else group.baselineCount++;
      }
    }
  }
  return [...classes.values()]
    .flatMap((groups) => [...groups.values()])
    .map((group) => ({ ...group, sessions: group.sessions.size }))
    .sort((a, b) => b.count - a.count || a.id.localeCompare(b.id));
}
