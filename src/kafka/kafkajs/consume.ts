import type { EachBatchPayload } from "kafkajs";
import type { Delivery, IncomingMessage, Membership } from "../broker.ts";
import { joinGroup, type MemberOptions } from "./member.ts";

export type GroupClient = Pick<MemberOptions, "kafka" | "log" | "sessionTimeoutMs">;

/** A fetch waits this long for this much, so that a trickle of events makes few inserts. */
const FETCH = { minBytes: 64 * 1024, maxWaitTimeInMs: 500 };
/** Partitions that are handled side by side share an insert. */
const PARTITIONS_AT_ONCE = 12;

export function consume(
  client: GroupClient,
  groupId: string,
  topics: readonly string[],
  handle: (delivery: Delivery) => Promise<void>,
): Membership {
  const eachBatch = ({ batch, heartbeat, isRunning }: EachBatchPayload): Promise<void> =>
    handle({
      messages: messagesOf(batch),
      async holdOn() {
        if (!isRunning()) throw new Error("The consumer is stopping");
        await heartbeat();
      },
    });
  const run = { eachBatch, partitionsConsumedConcurrently: PARTITIONS_AT_ONCE };
  return joinGroup({ ...client, topics, consumer: { groupId, ...FETCH }, run });
}

function messagesOf({ topic, partition, messages }: EachBatchPayload["batch"]): IncomingMessage[] {
  return messages.map(({ key, value, headers = {}, offset, timestamp }) => ({
    topic,
    partition,
    offset,
    timestamp: Number(timestamp),
    key,
    value: value ?? Buffer.alloc(0),
    headers: Object.fromEntries(Object.entries(headers).map(([name, header]) => [name, `${header}`])),
  }));
}
