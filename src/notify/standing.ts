import { type Alert, SEVERITIES, type Severity } from "../alerts/alert.ts";
import type { RecordKind, Records } from "../store/records.ts";

/** An alert, with what people have said of it. */
export type StandingAlert = Alert & { acknowledgedBy: string | null; silencedUntil: string | null };

const IDS_PER_QUERY = 1000;

export async function recordsById<Value>(
  records: Records,
  kind: RecordKind<Value>,
  ids: readonly string[],
): Promise<Value[]> {
  const found: Value[] = [];
  for (let start = 0; start < ids.length; start += IDS_PER_QUERY) {
    found.push(...(await records.list(kind, { ids: ids.slice(start, start + IDS_PER_QUERY) })));
  }
  return found;
}

export async function withStanding(
  _records: Records,
  alerts: readonly Alert[],
  _now: number,
): Promise<StandingAlert[]> {
  return alerts.map((alert) => ({ ...alert, acknowledgedBy: null, silencedUntil: null }));
}

export const rankOf = (severity: Severity): number => SEVERITIES.indexOf(severity);
export const isFiring = (alert: Alert): boolean => alert.resolvedAt === null;

/** The one that speaks for the rest comes first: firing before resolved, then the gravest, the widest, the earliest. */
export function byProminence(a: Alert, b: Alert): number {
  return (
    Number(isFiring(b)) - Number(isFiring(a)) ||
    rankOf(b.severity) - rankOf(a.severity) ||
    Number(a.subject !== null) - Number(b.subject !== null) ||
    a.firedAt.localeCompare(b.firedAt) ||
    a.id.localeCompare(b.id)
  );
}
