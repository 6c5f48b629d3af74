import type { Alert } from "../model/alert.ts";
import { DELIVERY, type Delivery } from "../model/delivery.ts";
import { DAY_MS, MINUTE_MS } from "../shared/time.ts";
import type { Records } from "../store/records.ts";
import { subjectOf, THREAD } from "./thread.ts";

/** Those of the incident that began with this alert, also where it has a place in another's storm thread. */
export async function deliveriesAbout(records: Records, { incidentId, firedAt }: Alert): Promise<Delivery[]> {
  const deliveries = await records.list(DELIVERY, { where: { subject: incidentId } });
  const from = Date.parse(firedAt) - MINUTE_MS;
  for (const thread of await records.list(THREAD, { from: Math.max(0, from - DAY_MS) })) {
    if (!thread.incidentIds.slice(1).includes(incidentId)) continue;
    const where = { subject: subjectOf(thread), destination: thread.destination };
    deliveries.push(...(await records.list(DELIVERY, { where, from })).filter(({ note }) => !note));
  }
  return deliveries;
}
