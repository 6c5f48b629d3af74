import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { CommonSettings } from "../detect/settings.ts";
import { messageOf } from "../shared/errors.ts";
import { serial } from "../shared/serial.ts";
import { workerEntry } from "../shared/worker-entry.ts";
import type { MinuteDetectors } from "./minute-detectors.ts";

export type Detectors = Pick<MinuteDetectors, keyof MinuteDetectors> & { close?(): Promise<void> };

export interface DetectorCall {
  method: keyof MinuteDetectors;
  values: unknown[];
}

const { filename, ...ENTRY } = workerEntry(import.meta.url, "detector-worker");

/** About three times what a series needs, which grows with its error classes. */
const HEAP = { baseMb: 256, mbPerSeries: 0.008 };

/** The detectors on a thread of their own, which keeps their state, so that no step of theirs holds up a request. */
export function startDetectorThread(settings: CommonSettings, start: string | number): Detectors {
  const worker = new Worker(new URL(filename), {
    ...ENTRY,
    workerData: { settings, start },
    resourceLimits: { maxOldGenerationSizeMb: HEAP.baseMb + HEAP.mbPerSeries * settings.maxSeries },
  });
  const ended = new AbortController();
  worker.on("error", (error) => ended.abort(error)).on("exit", () => ended.abort(new Error("It was ended")));
  const inTurn = serial();
  const call =
    (method: DetectorCall["method"]) =>
    (...values: unknown[]) =>
      inTurn(async () => {
        worker.postMessage({ method, values });
        const [result] = await once(worker, "message", { signal: ended.signal }).catch((): never => {
          const cause: unknown = ended.signal.reason;
          throw new Error(`The detectors' thread failed: ${messageOf(cause)}`, { cause });
        });
        return result;
      });
  return {
    settle: call("settle"),
    open: call("open"),
    habits: call("habits"),
    encode: call("encode"),
    close: async () => void (await worker.terminate()),
  };
}
