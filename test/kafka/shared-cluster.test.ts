import { pino } from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { kafkaNames } from "../../src/kafka/broker.ts";
import { kafkaCheck } from "../../src/kafka/check.ts";
import { connectBroker } from "../../src/kafka/kafkajs/connect.ts";
import { kafkaSettings } from "../../src/kafka/settings.ts";
import { Health } from "../../src/shared/health.ts";
import { startKafka } from "../support/kafka.ts";
import { findProgram } from "../support/programs.ts";
import { sharedCluster } from "./shared-cluster.ts";

const { rows, events, deadLetters, leader, consumerGroup, evaluatorGroup } = kafkaNames("toolnines");
const message = { key: "s1", value: Buffer.from("row"), headers: {} };

async function start(address: string) {
  const settings = kafkaSettings.kafka.parse({ brokers: [address], partitions: 4, sessionTimeoutSeconds: 3 });
  const broker = await connectBroker(settings, undefined, pino({ level: "silent" }));
  onTestFinished(() => broker.close());
  const health = new Health();
  health.add(kafkaCheck(broker));
  return { broker, check: async () => (await health.results())[0] };
}

describe.skipIf(!findProgram("kcat"))("on a cluster where someone else's partition has no leader", () => {
  test("topics are created, and sending, consuming, the election, lag and the check all work", async () => {
    const cluster = await sharedCluster((await startKafka()).address);
    cluster.created.set(events, 2);
    const { broker, check } = await start(cluster.address);
    const created = { billing: 1, [events]: 2, [rows]: 4, [deadLetters]: 1, [leader]: 1 };
    expect(Object.fromEntries(cluster.created)).toEqual(created);
    expect(await check()).toMatchObject({ ok: true });

    await broker.send(rows, [message]);
    const lag = async () =>
      (await broker.positions(consumerGroup, [rows, events])).reduce((sum, { end, done }) => sum + end - done, 0);
    expect(await lag()).toBe(1);
    const election = broker.elect(evaluatorGroup, leader);
    const consumer = broker.consume(consumerGroup, [rows, events], async () => undefined);
    onTestFinished(async () => void (await Promise.all([election.leave(), consumer.leave()])));
    await expect.poll(election.isLeader).toBe(true);
    await expect.poll(lag, { interval: 500 }).toBe(0);
    expect(cluster.requestsForAllTopics).toBe(0);
  });

  test("one of our own without a leader is named, and stops neither a start nor the other topics", async () => {
    const kafka = await startKafka();
    const cluster = await sharedCluster(kafka.address);
    const first = await start(cluster.address);
    await first.broker.send(deadLetters, [message]);

    cluster.leaderless.add(`${deadLetters}/0`).add(`${events}/3`);
    await first.broker.send(rows, [message]);
    const { broker, check } = await start(cluster.address);
    const problem = "Kafka has no leader for toolnines.dead-letters/0, toolnines.events/3";
    expect(await check()).toEqual({ name: "kafka", ok: false, stopsWork: false, problem });
    // Leaving the partition out would pass the store off as complete.
    await expect(broker.positions(consumerGroup, [rows, events])).rejects.toThrow("no leader for toolnines.events/3");

    cluster.leaderless.clear();
    expect(await check()).toMatchObject({ ok: true });
    expect(await broker.positions(consumerGroup, [rows, events])).toHaveLength(8);
    cluster.created.delete(events);
    await expect(broker.positions(consumerGroup, [rows, events])).rejects.toThrow("no topic toolnines.events");
    kafka.freeze();
    expect(await check()).toEqual({ name: "kafka", ok: false, stopsWork: true, problem: "Kafka does not answer" });
    kafka.thaw();
  });
});
