import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { Intake } from "../intake/intake.ts";
import type { Health } from "../shared/health.ts";
import type { Clock } from "../shared/time.ts";
import type { Store } from "../store/store.ts";
import type { KafkaLink } from "./link.ts";

export interface KafkaDependencies {
  kafka: KafkaLink | undefined;
  intake: Intake;
  store: Store;
  clock: Clock;
  log: Logger;
  metrics: Registry;
  health: Health;
}
