import { collectDefaultMetrics, type Registry } from "prom-client";

/** At the default of 10 ms, watching the event loop would be most of what an idle service does. */
const EVENT_LOOP_SAMPLE_MS = 250;

export function exposeProcess(register: Registry): void {
  collectDefaultMetrics({ register, eventLoopMonitoringPrecision: EVENT_LOOP_SAMPLE_MS });
}
