import type { Job } from "../shared/job.ts";
import { SECOND_MS } from "../shared/time.ts";
import type { ReasoningDependencies } from "./history.ts";
import { checkReasoningHistory } from "./history.ts";
import { loadModelFacts } from "./model-rules.ts";

export function reasoningJobs(dependencies: ReasoningDependencies): Job[] {
  const factsOf = loadModelFacts(dependencies.config.reasoning.models);
  const run = (): Promise<void> => checkReasoningHistory(dependencies, factsOf);
  return [{ name: "model-call-checks", everyMs: 3 * SECOND_MS, busyShare: 0.2, run }];
}
