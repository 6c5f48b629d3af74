export interface OutgoingMessage {
  key: Buffer | string | null;
  value: Buffer;
  headers: Record<string, string>;
}

export interface IncomingMessage extends OutgoingMessage {
  topic: string;
  partition: number;
  offset: string;
  timestamp: number;
}

export interface Delivery {
  /** Of one partition, in order. */
  messages: readonly IncomingMessage[];
  /** Keeps this consumer in its group. Rejects once the partition may have gone to another, or on shutdown. */
  holdOn(): Promise<void>;
}

export interface PartitionPosition {
  /** Topic and partition. */
  name: string;
  /** The offset that the next message will get. */
  end: number;
  /** The offset of the first message that the group has yet to finish. */
  done: number;
}

export interface Membership {
  /** Whether the group has heard from this member within the session timeout. */
  isAlive(): boolean;
  leave(): Promise<void>;
}

export interface Election extends Membership {
  isLeader(): boolean;
}

/** All that toolnines asks of Kafka. The client library is used behind this and nowhere else. */
export interface Broker {
  /** Resolves once every in-sync replica has the messages. */
  send(topic: string, messages: readonly OutgoingMessage[]): Promise<void>;
  /** Offsets are committed once `handle` resolves. After any fault it joins again and goes on from them. */
  consume(group: string, topics: readonly string[], handle: (delivery: Delivery) => Promise<void>): Membership;
  /** One member of the group leads, until it leaves or is not heard from. */
  elect(group: string, topic: string): Election;
  positions(group: string, topics: readonly string[]): Promise<PartitionPosition[]>;
  /** Of toolnines' own topics, each as topic and partition. Rejects if no broker answers. */
  leaderlessPartitions(): Promise<string[]>;
  close(): Promise<void>;
}

export interface KafkaNames {
  /** Harnesses may produce to this one. */
  events: string;
  /** What the api role has validated, redacted and classified. */
  rows: string;
  deadLetters: string;
  /** Stays empty. Whoever is assigned it is the active evaluator. */
  leader: string;
  consumerGroup: string;
  evaluatorGroup: string;
}

export function kafkaNames(prefix: string): KafkaNames {
  return {
    events: `${prefix}.events`,
    rows: `${prefix}.rows`,
    deadLetters: `${prefix}.dead-letters`,
    leader: `${prefix}.leader`,
    consumerGroup: `${prefix}.consumers`,
    evaluatorGroup: `${prefix}.evaluators`,
  };
}

const MAX_NAMED_PARTITIONS = 5;

export function describeLeaderless(partitions: readonly string[]): string {
  const more = partitions.length - MAX_NAMED_PARTITIONS;
  const named = partitions.slice(0, MAX_NAMED_PARTITIONS).join(", ");
  return `Kafka has no leader for ${named}${more > 0 ? ` and ${more} more` : ""}`;
}
