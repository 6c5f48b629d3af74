import { setTimeout as sleep } from "node:timers/promises";
import type { Consumer, ConsumerConfig, ConsumerRunConfig, Kafka } from "kafkajs";
import type { Logger } from "pino";
import { messageOf } from "../../shared/errors.ts";
import { SECOND_MS } from "../../shared/time.ts";
import type { Membership } from "../broker.ts";

const REJOIN_MS = SECOND_MS;

export interface MemberOptions {
  kafka: Kafka;
  log: Logger;
  sessionTimeoutMs: number;
  topics: readonly string[];
  consumer: ConsumerConfig;
  run: ConsumerRunConfig;
  /** With the topics that it was assigned at each join, and with none when it drops out. */
  onAssigned?(topics: readonly string[]): void;
}

/** Stays in a consumer group. kafkajs gives up on faults that it thinks permanent, so it is made anew after each. */
export function joinGroup(options: MemberOptions): Membership {
  const { kafka, log, sessionTimeoutMs, topics, run, onAssigned } = options;
  const leaving = new AbortController();
  let heardAt = Number.NEGATIVE_INFINITY;
  const heard = (): void => {
    heardAt = performance.now();
  };

  async function serve(consumer: Consumer): Promise<void> {
    const ended = new Promise<unknown>((resolve) => {
      consumer.on(consumer.events.CRASH, ({ payload }) => resolve(payload.error));
      leaving.signal.onabort = () => resolve(undefined);
    });
    consumer.on(consumer.events.HEARTBEAT, heard);
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      heard();
      onAssigned?.(Object.keys(payload.memberAssignment));
    });
    await consumer.connect();
    await consumer.subscribe({ topics: [...topics], fromBeginning: true });
    await consumer.run(run);
    const error = await ended;
    if (error) throw error;
  }

  async function stay(): Promise<void> {
    let lastFault: string | undefined;
    while (!leaving.signal.aborted) {
      const consumer = kafka.consumer({
        sessionTimeout: sessionTimeoutMs,
        rebalanceTimeout: 2 * sessionTimeoutMs,
        heartbeatInterval: Math.min(3 * SECOND_MS, sessionTimeoutMs / 6),
        retry: { retries: 2, restartOnFailure: async () => false },
        ...options.consumer,
      });
      await serve(consumer).catch((error: unknown) => {
        const isNews = messageOf(error) !== lastFault && !leaving.signal.aborted;
        if (isNews) log.error({ group: options.consumer.groupId, err: error }, "out of the Kafka group; joining again");
        lastFault = messageOf(error);
      });
      onAssigned?.([]);
      await consumer.disconnect().catch(() => undefined);
      await sleep(REJOIN_MS, undefined, { signal: leaving.signal }).catch(() => undefined);
    }
  }

  const left = stay();
  return {
    isAlive: () => performance.now() - heardAt < sessionTimeoutMs,
    leave() {
      leaving.abort();
      return left;
    },
  };
}
