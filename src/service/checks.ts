import { statfs } from "node:fs/promises";
import { Gauge } from "prom-client";
import { kafkaCheck } from "../kafka/check.ts";
import type { Check } from "../shared/health.ts";
import type { Role } from "./roles.ts";
import type { Runtime } from "./runtime.ts";

/** Merges write their result before they free their parts, so the store needs room well before the disk is full. */
const LOW_DISK_BYTES = 512 * 2 ** 20;

/** The checks on what a process with these roles depends on, and every check's result as a metric. */
export function watchDependencies({ store, kafka, health, metrics, folder }: Runtime, roles: readonly Role[]): void {
  const disk: Check = {
    name: "disk",
    problem: "The data folder's disk is nearly full",
    stopsWork: false,
    async passes() {
      const { bavail, bsize } = await statfs(folder);
      return bavail * bsize >= LOW_DISK_BYTES;
    },
  };
  const server: Check = {
    name: "store",
    problem: "ClickHouse does not answer",
    // Behind Kafka the api role goes on taking events, which is the point of having it.
    stopsWork: !(kafka && roles.includes("api")),
    passes: async () => (await store.db.rows("SELECT 1")).length === 1,
  };
  health.add(store.db.isEmbedded ? disk : server);
  if (kafka) health.add(kafkaCheck(kafka.broker));

  new Gauge({
    name: "toolnines_healthy",
    help: "1 for each of the service's own checks that passes, 0 for each that fails",
    labelNames: ["check"],
    registers: [metrics],
    async collect() {
      const results = await health.results();
      this.reset();
      for (const { name, ok } of results) this.set({ check: name }, ok ? 1 : 0);
    },
  });
}
