import { DELIVERY, type Delivery } from "../model/delivery.ts";
import type { Issue, Repair } from "../model/repair.ts";
import type { Records } from "../store/records.ts";
import { listLaunches } from "./agents/launches.ts";

/** The issues and comments of these repairs that their trackers did not take, the newest first, and then the launches. */
export async function listUndelivered(
  records: Records,
  repairs: readonly Repair[],
  issues: ReadonlyMap<string, Issue>,
): Promise<Delivery[]> {
  const trackers = new Map(repairs.flatMap(({ id, filing }) => (filing ? [[id, filing.tracker] as const] : [])));
  const subject = repairs.length === 1 ? repairs[0]?.id : undefined;
  const deliveries: Delivery[] = [];
  for (const destination of new Set(trackers.values()))
    deliveries.push(...(await records.list(DELIVERY, { where: { destination, subject } })));
  const refused = deliveries.filter(
    ({ subject, destination, reason, error, isMinor }) =>
      error !== null &&
      !isMinor &&
      trackers.get(subject) === destination &&
      !(reason === "filed" && issues.has(subject)),
  );
  const launches = [...(await listLaunches(records, repairs)).values()];
  return [...refused, ...launches.filter(({ error }) => error !== null)];
}
