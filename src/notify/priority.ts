import type { AlertView } from "../alerts/view.ts";
import { severityRank } from "../model/alert.ts";

export const isFiring = (alert: AlertView): boolean => alert.resolvedAt === null;

/** The one that speaks for the rest comes first: firing before resolved, then the most severe, the widest, the earliest. */
export function byPriority(a: AlertView, b: AlertView): number {
  return (
    Number(isFiring(b)) - Number(isFiring(a)) ||
    severityRank(b.severity) - severityRank(a.severity) ||
    Number(a.subject !== null) - Number(b.subject !== null) ||
    a.firedAt.localeCompare(b.firedAt) ||
    a.id.localeCompare(b.id)
  );
}
