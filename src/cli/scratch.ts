import { mkdtempSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Config } from "../config/config.ts";
import { createLog } from "../service/log.ts";
import { openRuntime, type Runtime } from "../service/runtime.ts";

const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

/** Lends a runtime on an embedded store of its own, which is deleted afterwards. */
export async function withScratchRuntime<Result>(
  config: Config,
  use: (runtime: Runtime) => Promise<Result>,
): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "toolnines-"));
  const removeFolder = (): void => rmSync(folder, REMOVAL);
  // Unless the borrower is waiting for it, Ctrl-C must end the process and still leave nothing on disk.
  const interrupt = (signal: NodeJS.Signals): void => {
    if (process.listenerCount(signal) > 1) return;
    removeFolder();
    process.kill(process.pid, "SIGKILL");
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  try {
    const log = createLog({ ...config, logLevel: config.logLevel === "info" ? "warn" : config.logLevel });
    const runtime = await openRuntime({ config, clock: Date.now, log, folder, isScratch: true });
    return await use(runtime).finally(runtime.close);
  } finally {
    // Several files at a time, since each may wait for the disk.
    await rm(folder, REMOVAL);
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  }
}
