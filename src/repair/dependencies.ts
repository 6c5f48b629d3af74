import type { Logger } from "pino";
import type { RedactStored } from "../intake/redact-stored.ts";
import type { Delivery } from "../model/delivery.ts";
import type { Repair } from "../model/repair.ts";
import type { Sweep } from "../model/sweep.ts";
import type { Clock } from "../shared/time.ts";
import type { Store } from "../store/store.ts";
import type { RepairConfig } from "./settings.ts";
import type { RepairUpdate } from "./updates.ts";

export interface RepairDependencies {
  config: RepairConfig;
  store: Pick<Store, "db" | "records">;
  clock: Clock;
  log: Logger;
  redactStored: RedactStored;
}

/** Makes the deliveries that tell people of repairs. They are saved in one step with what they tell of. */
export interface Announcer {
  repairUpdates(repair: Repair, updates: readonly RepairUpdate[], now: number): Promise<Delivery[]>;
  sweepDigests(sweep: Sweep, now: number): Delivery[];
}
