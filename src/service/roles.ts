export const ROLES = ["api", "consumer", "evaluator"] as const;
export type Role = (typeof ROLES)[number];

/** Why a process cannot run with just these roles, if it cannot. */
export function roleProblem(roles: readonly Role[], has: { server: boolean; kafka: boolean }): string | undefined {
  const needed = ROLES.filter((role) => has.kafka || role !== "consumer");
  if (!has.server && !needed.every((role) => roles.includes(role))) {
    return "Only one process can open the embedded store, so it needs every role. Set TOOLNINES_CLICKHOUSE_URL to split them.";
  }
  if (!has.kafka && roles.every((role) => role === "consumer")) {
    return "The consumer role needs Kafka: set TOOLNINES_KAFKA_BROKERS.";
  }
  return undefined;
}
