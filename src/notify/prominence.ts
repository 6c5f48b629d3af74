import type { AlertView } from "../alerts/view.ts";
import { SEVERITIES, type Severity } from "../model/alert.ts";

export const rankOf = (severity: Severity): number => SEVERITIES.indexOf(severity);
export const isFiring = (alert: AlertView): boolean => alert.resolvedAt === null;

/** The one that speaks for the rest comes first: firing before resolved, then the gravest, the widest, the earliest. */
export function byProminence(a: AlertView, b: AlertView): number {
  return (
    Number(isFiring(b)) - Number(isFiring(a)) ||
    rankOf(b.severity) - rankOf(a.severity) ||
    Number(a.subject !== null) - Number(b.subject !== null) ||
    a.firedAt.localeCompare(b.firedAt) ||
    a.id.localeCompare(b.id)
  );
}
