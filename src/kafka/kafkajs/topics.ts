import type { Admin } from "kafkajs";
import type { Logger } from "pino";
import { messageOf } from "../../shared/errors.ts";
import { describeLeaderless } from "../broker.ts";

const NO_LEADER = -1;

/** Many clusters let only their operators create topics, so a refusal here is no reason to stop. */
export async function createTopics(admin: Admin, partitionCounts: Record<string, number>, log: Logger): Promise<void> {
  const missing = await missingTopics(admin, Object.keys(partitionCounts));
  const topics = Object.entries(partitionCounts)
    .filter(([topic]) => missing.includes(topic))
    .map(([topic, numPartitions]) => ({ topic, numPartitions }));
  if (topics.length === 0) return;
  await admin.createTopics({ topics }).catch((error: unknown) => {
    log.warn({ topics: missing, cause: messageOf(error) }, "could not create topics; the broker or you must");
  });
}

async function missingTopics(admin: Admin, topics: readonly string[]): Promise<string[]> {
  const known = await admin.fetchTopicMetadata({ topics: [...topics] });
  return known.topics.filter(({ partitions }) => partitions.length === 0).map(({ name }) => name);
}

/** kafkajs's own errors for these faults name no topic. */
export async function describeTopicFault(admin: Admin, topics: readonly string[]): Promise<string | undefined> {
  const missing = await missingTopics(admin, topics);
  if (missing.length > 0) return `Kafka has no topic ${missing.sort().join(" or ")} that this user may describe`;
  const leaderless = await leaderlessPartitions(admin, topics);
  return leaderless.length > 0 ? describeLeaderless(leaderless) : undefined;
}

/** A missing topic has no partitions and is not named: a broker may create it at its first use. */
export async function leaderlessPartitions(admin: Admin, topics: readonly string[]): Promise<string[]> {
  const known = await admin.fetchTopicMetadata({ topics: [...topics] });
  return known.topics
    .flatMap(({ name, partitions }) =>
      partitions.filter(({ leader }) => leader === NO_LEADER).map(({ partitionId }) => `${name}/${partitionId}`),
    )
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}
