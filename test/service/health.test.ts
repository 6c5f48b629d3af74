import { createServer } from "node:http";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { startService } from "../../src/server/service.ts";
import { isStalled } from "../../src/service/evaluator.ts";
import { heartbeatJobs } from "../../src/service/heartbeat.ts";
import { roleProblem } from "../../src/service/roles.ts";
import { alignedPause, pauseAfter, schedule } from "../../src/service/scheduler.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/shared/time.ts";
import { listen } from "../support/ports.ts";
import { testRuntime } from "../support/runtime.ts";

test("a job that keeps failing shows in /readyz and /metrics, and the process stays ready for events", async () => {
  const runtime = await testRuntime();
  const refresh = vi.spyOn(runtime.store.rollups, "refresh").mockRejectedValue(new Error("secret cause"));
  const { url, stop } = await startService(runtime, { host: "127.0.0.1", port: 0, mode: "live" });
  onTestFinished(stop);
  const readiness = async () => (await fetch(`${url}/readyz`)).json();
  expect(await readiness()).toEqual({ ok: true, problems: [] });

  runtime.time.now += 3 * MINUTE_MS;
  const problems = [{ check: "evaluation", problem: "A job of the evaluator has stalled" }];
  expect(await readiness()).toEqual({ ok: false, problems });
  expect((await fetch(`${url}/readyz`)).status).toBe(200);
  expect(await (await fetch(`${url}/metrics`)).text()).toContain('toolnines_healthy{check="evaluation"} 0');

  refresh.mockRestore();
  await expect.poll(readiness).toEqual({ ok: true, problems: [] });
});

test("the heartbeat goes out only while every check passes", async () => {
  const beats: unknown[] = [];
  const server = createServer((request, response) => response.end(`${beats.push(request.url)}`));
  onTestFinished(() => void server.close());
  const runtime = await testRuntime({ settings: { heartbeatUrl: `http://127.0.0.1:${await listen(server)}/beat` } });
  const [job] = heartbeatJobs(runtime);
  await job?.run(0);
  const mend = runtime.health.add({ name: "x", problem: "x", stopsWork: false, passes: () => Promise.reject() });
  await job?.run(0);
  expect(beats).toEqual(["/beat"]);
  mend();
  await job?.run(0);
  expect(beats).toHaveLength(2);
});

test("a failed job is tried again, logged once, and stopped after its last run", async () => {
  const lines: string[] = [];
  const log = pino({}, { write: (line) => void lines.push(JSON.parse(line).msg) });
  const run = vi.fn(async () => {
    if (run.mock.calls.length <= 3) throw new Error("down");
  });
  const stop = vi.fn();
  const running = schedule([{ name: "job", everyMs: 1, run, stop }], () => 0, log);
  await expect.poll(() => lines).toEqual(["job failed", "job works again"]);
  await running.stop();
  expect(stop).toHaveBeenCalledAfter(run);
});

test("a job with an empty queue rests until work comes", async () => {
  let wake = () => {};
  const run = vi.fn(async () => {});
  const queue = {
    isIdle: () => true,
    onWork: (given: () => void) => {
      wake = given;
    },
  };
  const running = schedule([{ name: "send", everyMs: HOUR_MS, queue, run }], () => 0, pino({ level: "silent" }));
  await expect.poll(() => wake() ?? run.mock.calls.length).toBeGreaterThan(1);
  await running.stop();
});

test("a job keeps to its share of the time, and an hourly one is not stalled between its turns", () => {
  const job = { everyMs: 2000, busyShare: 0.1 };
  expect([10, 1000, 60_000].map((runMs) => pauseAfter(job, runMs))).toEqual([2000, 6500, 40_000]);
  const hourly = { name: "job", everyMs: HOUR_MS, succeededAt: 0, lastRunMs: 0, error: null };
  expect([1.5, 2.5].map((hours) => isStalled(hourly, hours * HOUR_MS))).toEqual([false, true]);
});

test.each([
  ["an idle job wakes on a whole second", {}, 5, 10_300, 1700],
  ["a timer that fired early does not bring the next run forward", {}, 0, 9999, 2000],
  ["a job that had work keeps its pause", {}, 500, 10_300, 2000],
  ["a sender keeps its rate limit", { queue: { isIdle: () => false } }, 5, 10_300, 2000],
])("%s", (_, job, runMs, now, expected) => {
  expect(alignedPause(job, 2000, runMs, now)).toBe(expected);
});

test("roles can be split only on a ClickHouse server, and a consumer needs Kafka", () => {
  expect(roleProblem(["api", "evaluator"], { server: false, kafka: false })).toBeUndefined();
  expect(roleProblem(["api", "evaluator"], { server: false, kafka: true })).toContain("TOOLNINES_CLICKHOUSE_URL");
  expect(roleProblem(["api"], { server: true, kafka: false })).toBeUndefined();
  expect(roleProblem(["consumer"], { server: true, kafka: false })).toContain("TOOLNINES_KAFKA_BROKERS");
});
