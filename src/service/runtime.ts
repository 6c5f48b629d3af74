import type { Logger } from "pino";
import { Registry } from "prom-client";
import type { Config } from "../config/config.ts";
import { createIdentifiers, type Identifiers } from "../intake/identifiers.ts";
import { Intake } from "../intake/intake.ts";
import { createRedact, type Redact } from "../intake/redact.ts";
import { createToolCallRows } from "../intake/tool-call-row.ts";
import type { Clock } from "../shared/time.ts";
import { openEmbedded } from "../store/embedded.ts";
import { storedHashKey } from "../store/secret-key.ts";
import { openStore, type Store } from "../store/store.ts";
import { Writer } from "../store/writer.ts";

/** What routes, jobs and reports work with. `serve`, `replay` and `demo` each open one. */
export interface Runtime {
  config: Config;
  clock: Clock;
  log: Logger;
  metrics: Registry;
  store: Store;
  intake: Intake;
  redact: Redact;
  identifiers: Identifiers;
  /**
   * Every event that was acknowledged before this time is in the store. It trails the clock only when Kafka's
   * consumers lag. Refresh the rollups after asking, not before.
   */
  completeUpTo(): Promise<number>;
  close(): Promise<void>;
}

export interface RuntimeOptions extends Pick<Runtime, "config" | "clock" | "log"> {
  folder: string;
}

export async function openRuntime({ config, clock, log, folder }: RuntimeOptions): Promise<Runtime> {
  const redact = createRedact(config);
  const store = await openStore(await openEmbedded({ folder, memoryLimitMb: config.store.memoryLimitMb }));
  try {
    const parts = { config, store, redact };
    const identifiers = createIdentifiers(await storedHashKey(store.records), redact);
    const sink = new Writer(store.db, config.store.queueLimitMb * 2 ** 20);
    const intake = new Intake({ ...parts, clock, sink, identifiers, toolCalls: await createToolCallRows(parts) });
    async function close(): Promise<void> {
      await sink.close();
      await store.db.close();
    }
    const completeUpTo = async (): Promise<number> => clock();
    return { ...parts, clock, log, metrics: new Registry(), intake, identifiers, completeUpTo, close };
  } catch (error) {
    await store.db.close();
    throw error;
  }
}
