import type { RepairDependencies } from "../repair/dependencies.ts";
import type { NotifyConfig } from "./settings.ts";

export interface NotifyDependencies extends RepairDependencies {
  config: NotifyConfig;
}
