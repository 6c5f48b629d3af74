import type { Check } from "../shared/health.ts";
import { type Broker, describeLeaderless } from "./broker.ts";

export function kafkaCheck(broker: Pick<Broker, "leaderlessPartitions">): Check {
  return {
    name: "kafka",
    problem: "Kafka does not answer",
    stopsWork: true,
    async passes() {
      const leaderless = await broker.leaderlessPartitions();
      // This process may not need them. If it does, its `writes` or `consumer` check fails as well.
      return leaderless.length === 0 || { problem: describeLeaderless(leaderless), stopsWork: false };
    },
  };
}
