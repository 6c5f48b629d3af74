import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { expect, inject, onTestFinished } from "vitest";
import { settingsSchema } from "../../src/config/config.ts";
import { stableId } from "../../src/shared/digest.ts";

export const START = Date.parse("2026-03-02T10:00:00Z");

/** A folder that is deleted when the test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "toolnines-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export const testConfig = (settings = {}) => ({ ...settingsSchema.parse(settings), folder: process.cwd() });

/** When the tests run on a ClickHouse server, each data folder stands for a database on it. */
export function storeConfig(folder: string, settings = {}) {
  const config = testConfig(settings);
  const server = inject("clickhouseUrl");
  if (server) config.store.clickhouseUrl ??= `${server}/test_${stableId(folder)}`;
  return config;
}

/**
 * The real pipeline on a real ClickHouse, with a clock that the test moves. A process can hold one at a
 * time. To restart, `close()` it and open another on the same `folder`.
 */
export async function testRuntime({ settings = {}, now = START, folder = scratchFolder() } = {}) {
  if (expect.getState().testPath?.endsWith(".fast.test.ts")) throw new Error("A fast test may not open a store");
  // Loaded on use, since most tests that import this file need neither.
  const { openRuntime } = await import("../../src/service/runtime.ts");
  const { parseEvent } = await import("../../src/intake/parse-event.ts");
  const time = { now };
  const log = pino({ level: process.env.TEST_LOG ?? "silent" });
  const config = storeConfig(folder, settings);
  const runtime = await openRuntime({ config, clock: () => time.now, log, folder, scaled: true });
  let closing: Promise<void> | undefined;
  const close = () => {
    closing ??= runtime.close();
    return closing;
  };
  onTestFinished(close);

  /** Stores events written as a harness would send them, and rolls them up. */
  async function send(values: readonly unknown[], arrival = {}) {
    const events = values.map((value) => {
      const { event, reason } = parseEvent(value, time.now);
      if (!event) throw new Error(`Not an event: ${reason}`);
      return event;
    });
    await runtime.intake.accept(events, arrival);
    await runtime.store.rollups.refresh();
  }
  return { ...runtime, close, time, folder, send };
}

/** The real app, to `inject` requests into. No job runs unless the test runs it. */
export async function testApp(options: Parameters<typeof testRuntime>[0] = {}) {
  const runtime = await testRuntime(options);
  const { buildApp } = await import("../../src/server/app.ts");
  const app = await buildApp(runtime, { mode: "live" });
  onTestFinished(() => app.close());
  return { app, runtime };
}
