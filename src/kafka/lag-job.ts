import { Gauge } from "prom-client";
import type { Job } from "../shared/job.ts";
import { MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import type { KafkaDependencies } from "./dependencies.ts";

/** Alerts wait for the consumers, so past this they come too late to be of use. */
const TOLERATED_LAG_MS = 5 * MINUTE_MS;

/** Keeps `completeUpTo` current in an evaluator, whether it is active or stands by. */
export function lagJobs({ kafka, clock, health, metrics }: KafkaDependencies): Job[] {
  if (!kafka) return [];
  const { broker, names, progress } = kafka;
  const lagMs = (): number => clock() - (progress.waitingSince ?? clock());
  const gauge = (name: string, help: string, read: () => number): Gauge =>
    new Gauge({
      name,
      help,
      registers: [metrics],
      collect() {
        this.set(read());
      },
    });
  gauge("toolnines_kafka_lag_messages", "Messages that have yet to reach the store", () => progress.lagMessages);
  gauge("toolnines_kafka_lag_seconds", "How long the oldest of them has waited, at least", () => lagMs() / SECOND_MS);
  health.add({
    name: "lag",
    problem: "The consumers are more than five minutes behind",
    stopsWork: false,
    passes: () => lagMs() < TOLERATED_LAG_MS,
  });

  const run = async (now: number): Promise<void> =>
    progress.observe(now, await broker.positions(names.consumerGroup, [names.rows, names.events]));
  return [{ name: "kafka-lag", everyMs: 2 * SECOND_MS, run }];
}
