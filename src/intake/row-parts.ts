import type { Config } from "../config/config.ts";
import type { Store } from "../store/store.ts";
import type { Redact } from "./redact.ts";

/** What turning an event into a row may draw on. */
export interface RowParts {
  config: Config;
  store: Store;
  redact: Redact;
}
