import type { Alert } from "../model/alert.ts";
import { causeOf } from "../model/incident.ts";
import { DECISIONS, type Decision, MERGES, type StoredMerge } from "../store/groups-state.ts";
import type { Records } from "../store/records.ts";

/** An alert that has lost its problem waits a while for it to show again, but not when its calls were moved on purpose. */
export function regroupedText(
  { since, errorClass, subject }: Alert,
  decision: Decision | undefined,
  merge: StoredMerge | undefined,
): string | undefined {
  if (merge && merge.groupId === subject) return `Its error is now counted in the group ${merge.intoId}.`;
  if (!decision || decision.decidedAt < Date.parse(since) || decision.errorClass === errorClass) return undefined;
  return decision.errorClass
    ? `Its error is now classed as ${decision.errorClass}.`
    : "The class that its error was given has been undone.";
}

export async function reasonOfRegrouping(records: Records, alert: Alert): Promise<string | undefined> {
  // The error that it fired for may have been merged into the one that leads it now.
  for (const id of new Set([causeOf(alert)?.id, alert.groups[0]?.id])) {
    const text = id && regroupedText(alert, await records.get(DECISIONS, id), await records.get(MERGES, id));
    if (text) return text;
  }
  return undefined;
}
