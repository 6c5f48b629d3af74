import type { ClassifySettings } from "../classify/settings.ts";
import type { InsightSource } from "../insights/insight-source.ts";
import type { ReasoningSettings } from "../reasoning/settings.ts";
import type { AlertSettings } from "./settings.ts";

/** What a detector that queries the store may use. */
export interface DetectorDependencies extends InsightSource {
  config: InsightSource["config"] & ReasoningSettings;
}

export interface AlertDependencies extends DetectorDependencies {
  config: DetectorDependencies["config"] & AlertSettings & Pick<ClassifySettings, "expectedClasses">;
  /** Every event that was acknowledged before this time is in the store. Zero until that is known. */
  completeUpTo(): Promise<number>;
}
