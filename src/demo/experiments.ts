import type { Event } from "../events/event.ts";
import { DAY_MS, HOUR_MS, iso, type TimeRange } from "../shared/time.ts";
import { insightTraffic } from "../simulate/insight-traffic.ts";

/** A second harness, with the experiments, so that its steady traffic does not dilute the first one's incidents. */
const HARNESS = { seed: 1, service: "cloud", environment: "production", sessionsPerHour: 8 };

/** The default margin of 1% would take about twice this traffic to reach a verdict. */
export const EXPERIMENT_SETTINGS = { "short-prompt": { margin: 0.03 } };

/** Long enough for the first changes of code to have been checked after seven days. */
const HISTORY_MS = 8 * DAY_MS;

export function experimentHistory(now: number): Event[] {
  return [...insightTraffic({ ...HARNESS, from: now - HISTORY_MS, to: now })];
}

/** What follows the history, with the rest of the sessions that began shortly before the range. */
export function experimentTraffic({ from, to }: TimeRange): Event[] {
  const events = [...insightTraffic({ ...HARNESS, from: from - HOUR_MS, to })];
  return events.filter(({ time = "" }) => time >= iso(from));
}
