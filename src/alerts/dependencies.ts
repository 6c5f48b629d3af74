import type { Logger } from "pino";
import type { ClassifySettings } from "../classify/settings.ts";
import type { DetectorDependencies } from "./kind.ts";
import type { AlertSettings } from "./settings.ts";

export interface AlertDependencies extends DetectorDependencies {
  config: DetectorDependencies["config"] & AlertSettings & Pick<ClassifySettings, "expectedClasses">;
  log: Logger;
  /** Every event that was acknowledged before this time is in the store. Zero until that is known. */
  completeUpTo(): Promise<number>;
}
