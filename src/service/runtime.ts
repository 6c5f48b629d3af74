import type { Logger } from "pino";
import { Registry } from "prom-client";
import type { Config } from "../config/config.ts";
import { createIdentifiers, type Identifiers } from "../intake/identifiers.ts";
import { Intake } from "../intake/intake.ts";
import { IntakeWarnings } from "../intake/intake-warnings.ts";
import { createRedact, type Redact } from "../intake/redact.ts";
import { createRedactStored, type RedactStored } from "../intake/redact-stored.ts";
import { createToolCallRows } from "../intake/tool-call-row.ts";
import type { KafkaLink } from "../kafka/link.ts";
import { Health } from "../shared/health.ts";
import type { Clock } from "../shared/time.ts";
import { openDatabase } from "../store/open-database.ts";
import { createSetAside } from "../store/refused-events.ts";
import { storedHashKey } from "../store/secret-key.ts";
import { openStore, type Store } from "../store/store.ts";
import { Writer } from "../store/writer.ts";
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
}

export async function openRuntime({ config, clock, log, folder, scaled = false }: RuntimeOptions): Promise<Runtime> {
  const redact = createRedact(config);
  const store = await openStore(await openDatabase(config, folder, scaled));
  try {
    const parts = { config, store, redact };
    const watchers = { clock, log, metrics: new Registry(), health: new Health() };
    const identifiers = createIdentifiers(await storedHashKey(store.records), redact);
    const toolCalls = await createToolCallRows(parts);
    const setAside = createSetAside(store.records, watchers);
    const warnings = new IntakeWarnings(store.records, watchers);
    await warnings.load();
    const writer = new Writer(store.db, config.store.queueLimitMb * 2 ** 20, setAside);
    const usesKafka = scaled && config.kafka.brokers.length > 0;
    const kafka = usesKafka ? await (await import("../kafka/link.ts")).linkKafka(config, writer, log) : undefined;
    const sink = watchedSink(kafka?.sink ?? writer, watchers);
    return {
      ...parts,
      ...watchers,
      redactStored: createRedactStored(config),
      folder,
      kafka,
      identifiers,
      intake: new Intake({ ...parts, clock, sink, identifiers, toolCalls, setAside, warnings }),
      completeUpTo: async () => kafka?.progress.completeUpTo ?? clock(),
      async close() {
        await Promise.all([sink.close(), writer.close()]);
        await Promise.all([kafka?.broker.close(), store.db.close()]);
      },
    };
  } catch (error) {
    await store.db.close();
    throw error;
  }
}
