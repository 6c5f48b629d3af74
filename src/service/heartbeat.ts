import { messageOf } from "../shared/errors.ts";
import type { Job } from "../shared/job.ts";
import { outboundFetch } from "../shared/network/outbound.ts";
import { MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import type { Runtime } from "./runtime.ts";

const TIMEOUT_MS = 10 * SECOND_MS;

/** A dead man's switch: whoever is behind the URL raises the alarm when the beats stop. */
export function heartbeatJobs({ config: { heartbeatUrl }, health, log }: Runtime): Job[] {
  if (!heartbeatUrl) return [];
  const run = async (): Promise<void> => {
    const failing = (await health.results()).filter(({ ok }) => !ok).map(({ name }) => name);
    if (failing.length > 0) return log.warn({ failing }, "no heartbeat is sent while checks fail");
    // Not thrown: a stalled job stops the heartbeat, so this one could never recover. The URL is a secret.
    try {
      const response = await outboundFetch(heartbeatUrl, { signal: AbortSignal.timeout(TIMEOUT_MS) });
      await response.body?.cancel();
      if (!response.ok) log.warn({ status: response.status }, "the heartbeat was refused");
    } catch (error) {
      log.warn(
        { cause: messageOf((error as Error).cause ?? (error as Error).name) },
        "the heartbeat was not delivered",
      );
    }
  };
  return [{ name: "heartbeat", everyMs: MINUTE_MS, run }];
}
