import type { Logger } from "pino";
import { Registry } from "prom-client";
import type { Config } from "../config/config.ts";
import { Uploads } from "../intake/body/uploads.ts";
import { createIdentifiers, type Identifiers } from "../intake/identifiers.ts";
import type { Intake } from "../intake/intake.ts";
import { openIntake } from "../intake/open-intake.ts";
import { createRedact, type Redact } from "../intake/redact.ts";
import { createRedactStored, type RedactStored } from "../intake/redact-stored.ts";
import type { KafkaLink } from "../kafka/link.ts";
import { Health } from "../shared/health.ts";
import { type Clock, SECOND_MS } from "../shared/time.ts";
import { openDatabase } from "../store/open-database.ts";
import { createSetAside } from "../store/refused-events.ts";
import { storedHashKey } from "../store/secret-key.ts";
import { openStore, type Store } from "../store/store.ts";
import { Writer } from "../store/writer.ts";
import { watchTurnedAway } from "./turned-away.ts";
import { watchedSink } from "./watched-sink.ts";

/** What routes, jobs and reports work with. `serve`, `replay` and `demo` each open one. */
export interface Runtime {
  config: Config;
  /** Where the embedded store is, if it is the one in use. */
  folder: string;
  clock: Clock;
  log: Logger;
  metrics: Registry;
  health: Health;
  store: Store;
  kafka: KafkaLink | undefined;
  uploads: Uploads;
  intake: Intake;
  redact: Redact;
  redactStored: RedactStored;
  identifiers: Identifiers;
  /**
   * Every event that was acknowledged before this time is in the store. It trails the clock only behind Kafka, where
   * it is zero until the consumers have first been seen to keep up. Refresh the rollups after asking, not before.
   */
  completeUpTo(): Promise<number>;
  close(): Promise<void>;
}

export interface RuntimeOptions extends Pick<Runtime, "config" | "clock" | "log" | "folder"> {
  /** Whether the settings' ClickHouse server and Kafka are used. A replay or a demo must never write to them. */
  scaled?: boolean;
  /** The folder is deleted afterwards, so its store need not survive a crash. */
  isScratch?: boolean;
}

export async function openRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { config, clock, log, folder, scaled = false, isScratch } = options;
  const redact = createRedact(config);
  const store = await openStore(await openDatabase(config, folder, scaled, isScratch));
  try {
    const parts = { config, store, redact };
    const watchers = { clock, log, metrics: new Registry(), health: new Health() };
    const hashKey = await storedHashKey(store.records);
    const setAside = createSetAside(store.records, watchers);
    const onTurnedAway = watchTurnedAway(watchers);
    const writer: Writer = new Writer(store.db, config.store.queueLimitMb * 2 ** 20, setAside, () => intake.isDrafting);
    let kafka: KafkaLink | undefined;
    const sink = watchedSink(
      () => kafka?.sink ?? writer,
      watchers,
      () => onTurnedAway(0),
    );
    // Before Kafka, whose connections would outlast a fault in the rule files.
    const intake = await openIntake({ ...parts, ...watchers, hashKey, sink, setAside, onTurnedAway });
    const usesKafka = scaled && config.kafka.brokers.length > 0;
    if (usesKafka) kafka = await (await import("../kafka/link.ts")).linkKafka(config, writer, log);
    return {
      ...parts,
      ...watchers,
      redactStored: createRedactStored(config),
      folder,
      kafka,
      identifiers: createIdentifiers(hashKey, redact),
      uploads: new Uploads({ timeoutMs: config.requestTimeoutSeconds * SECOND_MS, onTurnedAway }),
      intake,
      completeUpTo: async () => kafka?.progress.completeUpTo ?? clock(),
      async close() {
        await Promise.all([intake.close(), sink.close(), writer.close()]);
        await Promise.all([kafka?.broker.close(), store.db.close()]);
      },
    };
  } catch (error) {
    await store.db.close();
    throw error;
  }
}
