// What the detectors' thread loads. Nothing that it imports may load the embedded store, which does not survive a worker's end.
import { getPriority, setPriority } from "node:os";
import { parentPort, workerData } from "node:worker_threads";
import { garbageCollector } from "../shared/collect-garbage.ts";
import type { DetectorCall } from "./detector-thread.ts";
import { MinuteDetectors } from "./minute-detectors.ts";

/** A third of an ordinary thread's share of a busy core. */
const BELOW_OTHERS = 5;

// Requests, and the reading of a file, come first. Only on Linux does a thread have a priority of its own.
if (process.platform === "linux") setPriority(Math.max(getPriority(), BELOW_OTHERS));

const detectors = new MinuteDetectors(workerData.settings, workerData.start);
const collectGarbage = garbageCollector();

// A fault ends the thread, and with it a state that may be half changed.
parentPort?.on("message", async ({ method, values }: DetectorCall) => {
  parentPort?.postMessage(await Reflect.apply(detectors[method], detectors, values));
  collectGarbage();
});
