import type { Recommendation } from "../../model/advice.ts";
import { sumOf } from "../../shared/group-by.ts";
import type { BySession } from "../../store/insights/scope.ts";

/** With more than this in one session, a finding is about that session, and not about the harness. */
const MAX_SESSION_SHARE = 0.9;
const EXAMPLES = 5;

export type Evidence = Pick<Recommendation, "sessions" | "sessionIds" | "groupIds">;

/** The sessions behind a finding, those with the most cases first. Undefined when it rests on one. */
export function evidenceOf(
  counts: readonly (BySession | undefined)[],
  groupIds: readonly string[] = [],
): Evidence | undefined {
  const totals = new Map<string, number>();
  for (const [id, count] of counts.flatMap((each) => Object.entries(each ?? {})))
    totals.set(id, (totals.get(id) ?? 0) + count);
  const sessions = [...totals].sort(([, a], [, b]) => b - a);
  const largest = sessions[0]?.[1];
  if (!largest || largest > MAX_SESSION_SHARE * sumOf(sessions, ([, count]) => count)) return undefined;
  return {
    sessions: sessions.length,
    sessionIds: sessions.slice(0, EXAMPLES).map(([id]) => id),
    groupIds: [...new Set(groupIds)].slice(0, EXAMPLES),
  };
}
