import type { Job } from "../shared/job.ts";
import { SECOND_MS } from "../shared/time.ts";
import type { AlertDependencies } from "./dependencies.ts";
import { Evaluator } from "./evaluator.ts";
import { STORE_KINDS, StoreRunner } from "./store-runner.ts";

/** A kind that queries the store has a job of its own, so that a slow query holds up no other kind. */
export function alertJobs(dependencies: AlertDependencies): Job[] {
  const evaluator = new Evaluator(dependencies);
  const storeJobs = STORE_KINDS.map((kind): Job => {
    const runner = new StoreRunner(dependencies, kind);
    return { name: `alerts-${kind.name}`, everyMs: kind.detector.everyMs, run: (now) => runner.evaluate(now) };
  });
  return [
    { name: "alerts", everyMs: 10 * SECOND_MS, run: (now) => evaluator.evaluate(now), stop: () => evaluator.close() },
    ...storeJobs,
  ];
}
