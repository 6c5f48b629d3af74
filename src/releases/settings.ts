import { releasePolicySchema } from "../detect/release/settings.ts";
import type { SettingsOf } from "../shared/settings.ts";
import type { Clock } from "../shared/time.ts";
import type { Store } from "../store/store.ts";

export const releaseSettings = { releases: releasePolicySchema.prefault({}) };
export type ReleaseSettings = SettingsOf<typeof releaseSettings>;

export interface ReleaseDependencies {
  config: ReleaseSettings;
  store: Store;
  clock: Clock;
}
