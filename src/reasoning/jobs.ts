import type { Runtime } from "../service/runtime.ts";
import type { Job } from "../shared/job.ts";
import { SECOND_MS } from "../shared/time.ts";
import { checkReasoningHistory } from "./history.ts";
import { loadModelFacts } from "./model-rules.ts";

export function reasoningJobs(runtime: Runtime): Job[] {
  const factsOf = loadModelFacts(runtime.config.reasoning.models);
  const run = (): Promise<void> => checkReasoningHistory(runtime, factsOf);
  return [{ name: "model-call-checks", everyMs: 3 * SECOND_MS, busyShare: 0.2, run }];
}
