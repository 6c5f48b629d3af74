import type { Runtime } from "../service/runtime.ts";

/** What every insight is worked out from. */
export type InsightSource = Pick<Runtime, "store" | "config" | "clock">;
