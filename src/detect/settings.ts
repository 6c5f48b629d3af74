import { z } from "zod";
import { matchesPattern } from "../sdk/wildcard.ts";

export const shareSchema = z.number({ error: "expected a share between 0 and 1, such as 0.01 for 1%" }).gt(0).lt(1);

const sensitivity = z
  .enum(["low", "normal", "high"])
  .describe("How readily a rise alerts. Each step up alerts sooner, and falsely more often");
const unknownRate = shareSchema.describe("The share of a tool's calls that may fail as Unknown; 0.01 is two nines");

/** The settings under `detection` that belong to no one kind of alert. */
export const commonSettingsSchema = z.strictObject({
  sensitivity: sensitivity.default("normal"),
  unknownRate: unknownRate.default(0.01),
  tools: z
    .record(z.string(), z.strictObject({ sensitivity, unknownRate }).partial())
    .default({})
    .describe("Overrides by tool. * stands for any text, and the first match wins"),
  latenessSeconds: z.int().min(0).max(1800).default(120).describe("How long a minute waits for its events"),
  maxSeries: z
    .int()
    .min(1)
    .default(120_000)
    .describe("Combinations of service, environment, tool and model that get baselines of errors and latency"),
  acceptAfterHours: z.number().min(1).max(168).default(24).describe("When a lasting change becomes the new normal"),
});
export type CommonSettings = z.output<typeof commonSettingsSchema>;

export function settingsForTool(
  settings: CommonSettings,
  tool: string | null,
): Pick<CommonSettings, "sensitivity" | "unknownRate"> {
  const [, own] =
    Object.entries(settings.tools).find(([pattern]) => tool !== null && matchesPattern(pattern, tool)) ?? [];
  return {
    sensitivity: own?.sensitivity ?? settings.sensitivity,
    unknownRate: own?.unknownRate ?? settings.unknownRate,
  };
}

/** In nats. Two of them make a false alarm about seven times as rare. */
const THRESHOLD_OFFSETS = { low: 4, normal: 0, high: -2 };

/** What the tool's sensitivity adds to the evidence that an alert needs. */
export function thresholdOffset(settings: CommonSettings, tool: string | null): number {
  return THRESHOLD_OFFSETS[settingsForTool(settings, tool).sensitivity];
}
