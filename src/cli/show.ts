import type { Runtime } from "../service/runtime.ts";
import { startService } from "../service/service.ts";
import { tell } from "./output.ts";
import { untilStopped } from "./signals.ts";

/** Serves the web app on a replay's store until the user stops it. */
export async function showReplay(runtime: Runtime, port: number): Promise<void> {
  const service = await startService(runtime, { host: "127.0.0.1", port, mode: "replay" });
  tell(`The replay is at ${service.url}. Ctrl-C ends it.`);
  await untilStopped();
  await service.stop();
}
