import { z } from "zod";
import { alertSettings } from "../alerts/settings.ts";
import { classifySettings } from "../classify/settings.ts";
import { insightEnvironment, insightSettings } from "../insights/settings.ts";
import { nameLimitSettings } from "../intake/name-limits.ts";
import { privacySettings } from "../intake/privacy-settings.ts";
import { kafkaEnvironment, kafkaSettings } from "../kafka/settings.ts";
import { metricSettings } from "../metrics/settings.ts";
import { notifyEnvironment, notifySettings } from "../notify/settings.ts";
import { reasoningSettings } from "../reasoning/settings.ts";
import { releaseSettings } from "../releases/settings.ts";
import { repairEnvironment, repairSettings } from "../repair/settings.ts";
import { storeEnvironment, storeSettings } from "../store/settings.ts";
import { serverEnvironment, serverSettings } from "./server-settings.ts";

export const settingsSchema = z.strictObject({
  ...serverSettings,
  ...storeSettings,
  ...kafkaSettings,
  ...nameLimitSettings,
  ...metricSettings,
  ...privacySettings,
  ...classifySettings,
  ...alertSettings,
  ...releaseSettings,
  ...notifySettings,
  ...repairSettings,
  ...reasoningSettings,
  ...insightSettings,
});

export type Config = z.output<typeof settingsSchema> & {
  /** What relative paths in the settings start from: the folder of the settings file. */
  folder: string;
};

/** Environment variables, without their TOOLNINES_ prefix, and the dotted path of the setting that each gives. */
export const ENVIRONMENT: Record<string, string> = {
  ...serverEnvironment,
  ...storeEnvironment,
  ...kafkaEnvironment,
  ...notifyEnvironment,
  ...repairEnvironment,
  ...insightEnvironment,
};

export function configJsonSchema(): object {
  return z.toJSONSchema(settingsSchema, { io: "input", target: "draft-7", unrepresentable: "any" });
}
