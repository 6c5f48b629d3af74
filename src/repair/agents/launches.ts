import { DELIVERY, type Delivery } from "../../model/delivery.ts";
import type { Repair } from "../../model/repair.ts";
import type { Records } from "../../store/records.ts";

export const AGENT_DESTINATION = "agent";

/** For each repair that waits for its agent to start, the delivery that is to start it. */
export async function listLaunches(records: Records, repairs: readonly Repair[]): Promise<Map<string, Delivery>> {
  const orderedAt = new Map(
    repairs.flatMap(({ id, state, agentOrder }) =>
      state === "open" && agentOrder?.seen === null ? [[id, agentOrder.at] as const] : [],
    ),
  );
  if (orderedAt.size === 0) return new Map();
  const filter = { where: { destination: AGENT_DESTINATION }, from: Math.min(...orderedAt.values()) };
  const launches = (await records.list(DELIVERY, filter)).filter((one) => one.createdAt === orderedAt.get(one.subject));
  return new Map(launches.sort((a, b) => a.sequence - b.sequence).map((launch) => [launch.subject, launch]));
}
