import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { startClickHouse } from "./clickhouse.ts";

declare module "vitest" {
  interface ProvidedContext {
    clickhouseUrl?: string;
  }
}

/** Makes `testRuntime` use a ClickHouse server, with a database for each data folder. */
export default async function setup(project: TestProject) {
  const folder = mkdtempSync(join(tmpdir(), "toolnines-server-"));
  const server = await startClickHouse(folder);
  project.provide("clickhouseUrl", server.url);
  return async () => {
    await server.kill();
    rmSync(folder, { recursive: true, force: true });
  };
}
