import { z } from "zod";
import type { ClassifySettings } from "../classify/settings.ts";
import { commonSettingsSchema } from "../detect/settings.ts";
import { SEVERITIES, type Severity } from "../model/alert.ts";
import type { AlertKind } from "./kind.ts";
import { KINDS } from "./kinds/index.ts";
import { type objectiveSettings, withKnownClasses } from "./kinds/objective-burn.ts";

// Outside its own kind, only the objectives are read.
const kindSettings: typeof objectiveSettings = Object.assign({}, ...KINDS.map(({ settings }) => settings));

const detectionSchema = commonSettingsSchema.extend({
  ...kindSettings,
  severities: z
    .partialRecord(z.enum(KINDS.map(({ name }) => name)), z.enum([...SEVERITIES, "off"]))
    .default({})
    .describe("By kind of alert: info, warning, critical, or off for no alert at all"),
});
export type DetectionSettings = z.output<typeof detectionSchema>;

export const alertSettings = { detection: detectionSchema.prefault({}) };
export interface AlertSettings {
  detection: DetectionSettings;
}

/** The settings under `detection`, checked against the error classes that other settings define. */
export function detectionSettingsOf(
  config: AlertSettings & Pick<ClassifySettings, "expectedClasses">,
): DetectionSettings {
  return { ...config.detection, objectives: withKnownClasses(config.detection.objectives, config) };
}

export const isTurnedOff = ({ name }: AlertKind, { severities }: DetectionSettings): boolean =>
  severities[name] === "off";

export function severityOf(kind: AlertKind, { severities }: DetectionSettings, isCritical = false): Severity {
  const severity = severities[kind.name] ?? kind.severity;
  if (severity === "off") return "info";
  return isCritical && severity === "warning" ? "critical" : severity;
}
