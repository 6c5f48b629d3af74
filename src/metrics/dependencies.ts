import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { InsightSource } from "../insights/insight-source.ts";
import type { StoreSettings } from "../store/settings.ts";
import type { MetricSettings } from "./settings.ts";

export interface MetricDependencies extends InsightSource {
  config: InsightSource["config"] & MetricSettings & Pick<StoreSettings, "retention">;
  log: Logger;
  metrics: Registry;
  completeUpTo(): Promise<number>;
}
