import type { ClassifySettings } from "../classify/settings.ts";
import type { Clock } from "../shared/time.ts";
import type { Store } from "../store/store.ts";

export interface GroupDependencies {
  config: ClassifySettings;
  store: Store;
  clock: Clock;
  redact(text: string): string;
  intake: { refresh(): Promise<void> };
  completeUpTo(): Promise<number>;
}
