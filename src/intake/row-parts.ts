import type { ClassifySettings } from "../classify/settings.ts";
import type { Store } from "../store/store.ts";
import type { NameLimits } from "./name-limits.ts";
import type { PrivacySettings } from "./privacy-settings.ts";
import type { Redact } from "./redact.ts";
import type { SatisfactionSampling } from "./satisfaction-text.ts";

/** What turning an event into a row may draw on. */
export interface RowParts {
  config: ClassifySettings & PrivacySettings & { distinctNames: NameLimits; satisfaction: SatisfactionSampling };
  store: Store;
  redact: Redact;
}
