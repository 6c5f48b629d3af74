import type { FindingSource } from "../model/alert.ts";
import type { Runtime } from "../service/runtime.ts";
import { cacheFall } from "./cache-fall.ts";
import { lostReasoning } from "./lost-reasoning.ts";
import { trendSource } from "./trend-source.ts";

export function reasoningFindingSources(runtime: Runtime): FindingSource[] {
  return [trendSource(runtime, lostReasoning(runtime)), trendSource(runtime, cacheFall(runtime))];
}
