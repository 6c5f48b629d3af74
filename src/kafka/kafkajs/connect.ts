import kafkajs, { type Admin, type Producer, type SASLOptions } from "kafkajs";
import type { Logger } from "pino";
import { messageOf, UserError } from "../../shared/errors.ts";
import { SECOND_MS } from "../../shared/time.ts";
import { type Broker, kafkaNames, type PartitionPosition } from "../broker.ts";
import { intoSends } from "../sends.ts";
import type { KafkaSettings } from "../settings.ts";
import { registerCodecs } from "./codecs.ts";
import { consume } from "./consume.ts";
import { elect } from "./elect.ts";
import { stopIdleTimer } from "./idle-timer.ts";
import { keepMetadataToOwnTopics } from "./own-metadata.ts";
import { createTopics, describeTopicFault, leaderlessPartitions } from "./topics.ts";

const { CompressionTypes, Kafka, logLevel, Partitioners } = kafkajs;

const COMPRESSION = { gzip: CompressionTypes.GZIP, snappy: CompressionTypes.Snappy, none: CompressionTypes.None };
/** A caller is waiting, and will send again by itself, so a send gives up soon. */
const RETRY = { retries: 2, initialRetryTime: 200 };
const SEND_TIMEOUT_MS = 10 * SECOND_MS;

export async function connectBroker(settings: KafkaSettings, ca: Buffer | undefined, log: Logger): Promise<Broker> {
  registerCodecs();
  stopIdleTimer();
  keepMetadataToOwnTopics();
  const { brokers, username, password = "", saslMechanism: mechanism } = settings;
  const sessionTimeoutMs = Math.round(settings.sessionTimeoutSeconds * SECOND_MS);
  const connect = (requestTimeout: number) =>
    new Kafka({
      clientId: "toolnines",
      brokers,
      ssl: ca ? { ca: [ca] } : settings.tls,
      ...(username !== undefined && { sasl: { mechanism, username, password } as SASLOptions }),
      connectionTimeout: 5 * SECOND_MS,
      requestTimeout,
      retry: RETRY,
      // Faults are thrown, and logged by whoever meets them.
      logLevel: logLevel.NOTHING,
    });
  const kafka = connect(SEND_TIMEOUT_MS + SECOND_MS);
  const admin = kafka.admin();
  // Java's partitioner, so that a harness that keys by session lands where toolnines would.
  const newProducer = (): Producer => kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  // A producer fails while any topic that it has sent to lacks a leader, so dead letters have their own.
  const [rowProducer, deadLetterProducer] = [newProducer(), newProducer()];
  const { events, rows, deadLetters, leader } = kafkaNames(settings.prefix);
  const partitionCounts = { [events]: settings.partitions, [rows]: settings.partitions, [deadLetters]: 1, [leader]: 1 };
  async function close(): Promise<void> {
    await Promise.allSettled([admin, rowProducer, deadLetterProducer].map((client) => client.disconnect()));
  }

  try {
    await admin.connect();
    await createTopics(admin, partitionCounts, log);
    await rowProducer.connect();
    await deadLetterProducer.connect();
  } catch (error) {
    await close();
    throw new UserError(`Cannot use Kafka at ${brokers.join(", ")}: ${messageOf(error)}`);
  }

  // A join is answered only when the whole rebalance is over.
  const groupClient = { kafka: connect(3 * sessionTimeoutMs), log, sessionTimeoutMs };
  const compression = COMPRESSION[settings.compression];
  return {
    async send(topic, all) {
      const producer = topic === deadLetters ? deadLetterProducer : rowProducer;
      const send = (messages: typeof all): Promise<unknown> =>
        producer.send({ topic, messages: [...messages], acks: -1, timeout: SEND_TIMEOUT_MS, compression });
      await Promise.all(intoSends(all).map(send));
    },
    consume: (group, topics, handle) => consume(groupClient, group, topics, handle),
    elect: (group, topic) => elect(groupClient, group, topic),
    positions: (group, topics) =>
      positions(admin, group, topics).catch(async (cause: unknown) => {
        const fault = await describeTopicFault(admin, topics).catch(() => undefined);
        throw fault ? new Error(fault) : cause;
      }),
    leaderlessPartitions: () => leaderlessPartitions(admin, Object.keys(partitionCounts)),
    close,
  };
}

async function positions(admin: Admin, groupId: string, topics: readonly string[]): Promise<PartitionPosition[]> {
  const ends = [];
  for (const topic of topics) ends.push({ topic, partitions: await admin.fetchTopicOffsets(topic) });
  const committed = await admin.fetchOffsets({ groupId, topics: [...topics] });
  return ends.flatMap(({ topic, partitions }) => {
    const own = committed.find((entry) => entry.topic === topic)?.partitions ?? [];
    return partitions.map(({ partition, low, high }) => ({
      name: `${topic}/${partition}`,
      end: Number(high),
      // A group that has committed nothing stands at -1, and what the broker has deleted cannot be waited for.
      done: Math.max(Number(own.find((entry) => entry.partition === partition)?.offset ?? -1), Number(low)),
    }));
  });
}
