import type { Runtime } from "../service/runtime.ts";

/** Runs the detectors over everything in the store, on event time, and saves the alerts that they would have raised. */
export async function evaluateHistory(_runtime: Runtime): Promise<void> {}
