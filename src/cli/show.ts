import open from "open";
import { startService } from "../server/service.ts";
import type { Runtime } from "../service/runtime.ts";
import { tell } from "./output.ts";
import { untilStopped } from "./signals.ts";

/** Only for a person at a terminal. The address is printed too, so a machine without a browser loses nothing. */
export async function openInBrowser(url: string): Promise<void> {
  if (process.stderr.isTTY) await open(url).catch(() => undefined);
}

/** Serves the web app on a replay's store until the user stops it. */
export async function showReplay(runtime: Runtime, port: number): Promise<void> {
  const stopped = untilStopped();
  const service = await startService(runtime, { host: "127.0.0.1", port, mode: "replay" });
  tell(`The replay is at ${service.url}. Ctrl-C ends it.`);
  await openInBrowser(service.url);
  await stopped;
  await service.stop();
}
