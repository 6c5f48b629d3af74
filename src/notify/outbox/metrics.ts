import { Counter, Gauge, type Registry } from "prom-client";

export interface OutboxMetrics {
  attempts: Counter;
  waiting: Gauge;
  failing: Gauge;
}

/** A process that becomes the evaluator a second time has them already. */
export function outboxMetrics(registry: Registry): OutboxMetrics {
  function metric<Metric>(
    Kind: new (options: { name: string; help: string; labelNames: string[]; registers: Registry[] }) => Metric,
    name: string,
    help: string,
    ...labels: string[]
  ): Metric {
    const known = registry.getSingleMetric(name) as Metric | undefined;
    return known ?? new Kind({ name, help, labelNames: ["destination", ...labels], registers: [registry] });
  }
  return {
    attempts: metric(
      Counter,
      "toolnines_delivery_attempts_total",
      "Tries to deliver, by the state they led to",
      "state",
    ),
    waiting: metric(Gauge, "toolnines_deliveries_waiting", "Deliveries that have yet to arrive"),
    failing: metric(Gauge, "toolnines_destination_failing", "1 while messages are not reaching it", "mend"),
  };
}
