import { z } from "zod";
import { METRIC_NAMES } from "../model/experiment.ts";
import type { SettingsOf } from "../shared/settings.ts";

const UNIT_SECONDS: Record<string, number> = { m: 60, h: 3600, d: 86_400 };
const MAX_INTERVAL_SECONDS = 366 * 86_400;

const intervalSeconds = z
  .string()
  .regex(/^[1-9]\d{0,5} ?[mhd]$/, "expected an interval such as 30m, 1h or 7d")
  .transform((text) => Number.parseInt(text, 10) * (UNIT_SECONDS[text.slice(-1)] ?? 0))
  .refine((seconds) => seconds <= MAX_INTERVAL_SECONDS, "longer than a year");

const perMillion = z.number().min(0).max(1e6);

const experiment = z.strictObject({
  control: z.coerce
    .string()
    .optional()
    .describe("The variant that the others are compared with; when absent, `control` or another usual name"),
  weights: z
    .record(z.string(), z.number().positive())
    .optional()
    .describe("The intended split between the variants; an even one when absent"),
  margin: z.number().gt(0).lt(1).default(0.01).describe("The loss of quality that still counts as no worse"),
  guardrails: z
    .partialRecord(z.enum(METRIC_NAMES), z.number().min(0))
    .optional()
    .describe("By metric, how much worse it may get in a variant that wins: `cost: 0.1` allows 10% more"),
  alertOnHarm: z.boolean().default(true).describe("Raise `experiment_harm` when a variant is worse on quality"),
});
export type ExperimentSettings = z.output<typeof experiment>;

const DEFAULT_EXPERIMENT = experiment.parse({});

export function settingsOf(
  { experiments }: { experiments: Record<string, ExperimentSettings> },
  name: string,
): ExperimentSettings {
  return (Object.hasOwn(experiments, name) && experiments[name]) || DEFAULT_EXPERIMENT;
}

export const insightSettings = {
  experiments: z.record(z.string(), experiment).default({}).describe("By name. An experiment needs no entry here"),
  keepRate: z
    .strictObject({
      intervals: z
        .array(intervalSeconds)
        .min(1)
        .max(10)
        .prefault(["1h", "1d", "7d"])
        .describe("When a change is checked, in m, h or d; keep them within `retention.rawDays`"),
      experimentInterval: intervalSeconds.prefault("1d").describe("The interval that experiments compare"),
    })
    .refine(({ intervals, experimentInterval }) => intervals.includes(experimentInterval), {
      path: ["experimentInterval"],
      error: "must be one of the intervals",
    })
    .prefault({}),
  satisfaction: z
    .strictObject({
      url: z
        .url({ protocol: /^https?$/ })
        .optional()
        .describe("The base URL of an OpenAI-compatible API, such as https://api.openai.com/v1"),
      model: z.string().min(1).optional().describe("The judge's model, by its name at that API"),
      apiKey: z.string().optional().describe("Sent as a bearer token"),
      sampleRate: z.number().min(0).max(1).default(1).describe("The share of sessions whose messages are judged"),
      dailyCap: z.int().min(0).default(1000).describe("The most requests to the judge in a UTC day"),
      judgeImports: z.boolean().default(true).describe("Whether imported history is judged too"),
    })
    .refine(({ url, model }) => (url === undefined) === (model === undefined), {
      error: "the judge needs both `url` and `model`",
    })
    .prefault({}),
  prices: z
    .record(
      z.string(),
      z.strictObject({
        input: perMillion.describe("Uncached input"),
        output: perMillion.describe("Output, with reasoning"),
        cachedInput: perMillion.optional().describe("Input read from the cache; `input` when absent"),
        cacheWrite: perMillion.optional().describe("Input written to the cache; `input` when absent"),
        cacheWrite1h: perMillion
          .optional()
          .describe("Cache writes that are kept for an hour; `cacheWrite` when absent"),
      }),
    )
    .default({})
    .describe("US dollars per million tokens, by model. These win over the bundled prices"),
};
export type InsightSettings = SettingsOf<typeof insightSettings>;

/** Environment variables, without their TOOLNINES_ prefix, and the settings that they give. */
export const insightEnvironment: Record<string, string> = {
  JUDGE_URL: "satisfaction.url",
  JUDGE_MODEL: "satisfaction.model",
  JUDGE_API_KEY: "satisfaction.apiKey",
};
