// What the detectors' thread loads. Nothing that it imports may load the embedded store, which does not survive a worker's end.
import { parentPort, workerData } from "node:worker_threads";
import type { DetectorCall } from "./detector-thread.ts";
import { MinuteDetectors } from "./minute-detectors.ts";

const detectors = new MinuteDetectors(workerData.settings, workerData.start);

// A fault ends the thread, and with it a state that may be half changed.
parentPort?.on("message", async ({ method, values }: DetectorCall) => {
  parentPort?.postMessage(await Reflect.apply(detectors[method], detectors, values));
});
