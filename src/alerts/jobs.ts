import type { Runtime } from "../service/runtime.ts";
import type { Job } from "../shared/job.ts";
import { SECOND_MS } from "../shared/time.ts";
import { Evaluator } from "./evaluator.ts";
import { evaluateSource, findingSources } from "./sources.ts";

export function alertJobs(runtime: Runtime): Job[] {
  const evaluator = new Evaluator(runtime);
  const sourceJobs = findingSources(runtime).map((source) => ({
    name: `alerts-${source.kinds.join("-")}`,
    everyMs: source.everyMs,
    async run(now: number) {
      const complete = Math.min(now, await runtime.completeUpTo());
      if (complete > 0) await evaluateSource(runtime.store, source, complete);
    },
  }));
  return [{ name: "alerts", everyMs: 10 * SECOND_MS, run: (now) => evaluator.evaluate(now) }, ...sourceJobs];
}
