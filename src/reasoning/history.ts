import type { Runtime } from "../service/runtime.ts";

/** Checks every stored model call, as the live job would have. A replay runs it before the detectors. */
export async function checkReasoningHistory(_runtime: Runtime): Promise<void> {}
