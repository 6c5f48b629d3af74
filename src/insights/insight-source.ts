import type { HabitSettings } from "../classify/habit-rules.ts";
import type { Clock } from "../shared/time.ts";
import type { Store } from "../store/store.ts";
import type { InsightSettings } from "./settings.ts";

/** What every insight is worked out from. */
export interface InsightSource {
  config: InsightSettings & HabitSettings;
  store: Store;
  clock: Clock;
}
