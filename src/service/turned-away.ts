import { Counter, type Registry } from "prom-client";
import { SMALL_BODY_BYTES } from "../intake/body/uploads.ts";
import type { Health } from "../shared/health.ts";
import { type Clock, SECOND_MS } from "../shared/time.ts";

/** Longer than a sender waits to try again, so that the checks fail for as long as it is refused. */
const REMEMBERED_MS = 5 * SECOND_MS;

/** Call it when a request is refused for lack of room, with its size as far as that is known. */
export type OnTurnedAway = (size: number) => void;

/** Shows such refusals in the health checks and the metrics. */
export function watchTurnedAway(watchers: { clock: Clock; metrics: Registry; health: Health }): OnTurnedAway {
  const { clock, metrics, health } = watchers;
  const requests = new Counter({
    name: "toolnines_turned_away_requests_total",
    help: "Requests that were told to send again for lack of room. A small one has up to 64 KiB, or met a full write queue.",
    labelNames: ["size"],
    registers: [metrics],
  });
  const lastAt = { small: Number.NEGATIVE_INFINITY, large: Number.NEGATIVE_INFINITY };
  for (const size of ["small", "large"] as const) {
    requests.inc({ size }, 0);
    health.add({
      name: `${size}-requests`,
      problem: `${size === "small" ? "Even small" : "Large"} requests are being turned away, since too much is under way`,
      // Otherwise one heavy sender could take the process away from all the others.
      stopsWork: size === "small",
      passes: () => clock() - lastAt[size] > REMEMBERED_MS,
    });
  }
  return (bytes) => {
    const size = bytes <= SMALL_BODY_BYTES ? "small" : "large";
    requests.inc({ size });
    lastAt[size] = clock();
  };
}
