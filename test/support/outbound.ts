import type { InjectOptions } from "fastify";
import { onTestFinished, vi } from "vitest";
import { ALERT, type Alert } from "../../src/model/alert.ts";
import { buildApp } from "../../src/server/app.ts";
import { outboundJobs } from "../../src/service/outbound.ts";

import type { Job } from "../../src/shared/job.ts";
import { put } from "../../src/store/records.ts";
import { testRuntime } from "./runtime.ts";

/** The real app and store, with the jobs that notify and repair run by hand on the test's clock. */
export async function outbound(settings: object) {
  const runtime = await testRuntime({ settings: { publicUrl: "https://nines.example", ...settings } });
  // Many tests make no request, so the app is built at the first one.
  let building: ReturnType<typeof buildApp> | undefined;
  const loadApp = () => (building ??= buildApp(runtime, { mode: "live" }));
  onTestFinished(async () => (await building)?.close());
  const app = { inject: async (request: InjectOptions | string) => (await loadApp()).inject(request) };
  const { time, store } = runtime;
  const newJobs = () => outboundJobs(runtime);
  let jobs = newJobs();
  const inserts = vi.spyOn(store.db, "insert");

  async function turn(some: readonly Job[] = jobs) {
    for (const job of some) await job.run(time.now);
  }

  return {
    app,
    runtime,
    time,
    listen: async () => (await loadApp()).listen({ host: "127.0.0.1", port: 0 }),
    newJobs,
    turn,
    /** Whatever the jobs held in memory is gone, as after a kill. */
    restart() {
      jobs = newJobs();
    },
    /** Moves the clock, and runs the jobs until a whole turn of them saves nothing. */
    async pass(ms = 0) {
      time.now += ms;
      for (let turns = 0, before = -1; before !== inserts.mock.calls.length; turns++) {
        if (turns > 100) throw new Error("The jobs never come to rest");
        before = inserts.mock.calls.length;
        // Housekeeping gets one turn, as it would in so short a time.
        await turn(jobs.filter(({ everyMs }) => turns === 0 || everyMs < 10_000));
      }
    },
    raise: (...alerts: Alert[]) => store.records.saveAll(alerts.map((alert) => put(ALERT, alert))),
    get: async (path: string) => (await app.inject(`/api/v1/${path}`)).json(),
    post: (path: string, body: object) => app.inject({ method: "POST", url: `/api/v1/${path}`, body }),
  };
}
