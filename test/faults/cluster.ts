import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { serve } from "../support/cli.ts";
import { startClickHouse } from "../support/clickhouse.ts";
import { startKafka } from "../support/kafka.ts";
import { findProgram } from "../support/programs.ts";
import { scratchFolder } from "../support/runtime.ts";
import { startDestinations } from "./traffic.ts";

export const canRunCluster = Boolean(findProgram("kcat") && findProgram("cc"));

/** A ClickHouse server and a broker, and a way to start processes of any role on them. */
export async function startCluster() {
  const folder = scratchFolder();
  const [clickhouse, kafka] = await Promise.all([startClickHouse(folder), startKafka()]);
  onTestFinished(clickhouse.kill);
  const destinations = await startDestinations();
  const config = join(folder, "toolnines.yaml");
  writeFileSync(config, "kafka: { sessionTimeoutSeconds: 6 }");
  const env = { ...kafka.env, TOOLNINES_CLICKHOUSE_URL: clickhouse.url, ...destinations.env };
  const start = (roles: string, changes = {}) =>
    serve({ env: { ...env, ...changes }, args: ["--config", config, "--role", roles] });
  return { clickhouse, kafka, destinations, start };
}
