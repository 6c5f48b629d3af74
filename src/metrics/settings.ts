import { z } from "zod";
import type { SettingsOf } from "../shared/settings.ts";

export const metricSettings = {
  metrics: z
    .strictObject({
      maxSeries: z
        .int()
        .min(2)
        .default(1000)
        .describe("Combinations of service, environment, tool and model in /metrics; further ones count as (other)"),
    })
    .prefault({}),
};
export type MetricSettings = SettingsOf<typeof metricSettings>;
