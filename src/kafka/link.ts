import type { Logger } from "pino";
import { readCaFile } from "../shared/ca-file.ts";
import type { StoreSettings } from "../store/settings.ts";
import type { Writer } from "../store/writer.ts";
import { type Broker, type KafkaNames, kafkaNames } from "./broker.ts";
import { connectBroker } from "./kafkajs/connect.ts";
import { ConsumerProgress } from "./progress.ts";
import { KafkaSink } from "./row-sink.ts";
import type { KafkaSettings } from "./settings.ts";

/** A process's share of scaled mode. */
export interface KafkaLink {
  broker: Broker;
  names: KafkaNames;
  /** Into Kafka. */
  sink: KafkaSink;
  /** Out of Kafka, into the store. */
  writer: Writer;
  progress: ConsumerProgress;
}

export async function linkKafka(
  config: StoreSettings & { kafka: KafkaSettings },
  writer: Writer,
  log: Logger,
): Promise<KafkaLink> {
  const { kafka } = config;
  const names = kafkaNames(kafka.prefix);
  const broker = await connectBroker(kafka, readCaFile(config.folder, kafka.caFile), log);
  const sink = new KafkaSink(broker, names.rows, writer, config.store.queueLimitMb * 2 ** 20);
  return { broker, names, sink, writer, progress: new ConsumerProgress() };
}
