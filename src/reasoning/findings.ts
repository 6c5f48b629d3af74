import type { FindingSource } from "../alerts/alert.ts";
import type { Runtime } from "../service/runtime.ts";

export function reasoningFindingSources(_runtime: Runtime): FindingSource[] {
  return [];
}
