import { entryOf } from "../../shared/maps.ts";
import type { Stratum } from "./samples.ts";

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
export function countGroups(strata: readonly Stratum[]): GroupCount[] {
  const groups = new Map<string, Omit<GroupCount, "sessions"> & { sessions: Set<number> }>();
  for (const { source, tool, entries } of strata) {
    if (source !== "tools") continue;
    for (const { sample, isRelease, session } of entries) {
      for (const [errorClass, id] of sample.failures) {
        const create = () => ({ id, tool, errorClass, count: 0, baselineCount: 0, sessions: new Set<number>() });
        const group = entryOf(groups, id + errorClass, create);
        group[isRelease ? "count" : "baselineCount"]++;
        if (isRelease) group.sessions.add(session.id);
      }
    }
  }
  return [...groups.values()]
    .map((group) => ({ ...group, sessions: group.sessions.size }))
    .sort((a, b) => b.count - a.count || a.id.localeCompare(b.id));
}
