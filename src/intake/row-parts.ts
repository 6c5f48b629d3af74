import type { ClassifySettings } from "../classify/settings.ts";
import type { Identifiers } from "./identifiers.ts";
import type { PrivacySettings } from "./privacy-settings.ts";
import type { Redact } from "./redact.ts";
import type { SatisfactionSampling } from "./satisfaction-text.ts";

export type RowSettings = ClassifySettings & PrivacySettings & { satisfaction: SatisfactionSampling };

/** What turning an event into a row may draw on. None of it changes with the events that came before. */
export interface RowParts {
  config: RowSettings;
  redact: Redact;
  identifiers: Identifiers;
}
