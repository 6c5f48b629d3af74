import { vi } from "vitest";
import { ALERT, type Alert } from "../../src/model/alert.ts";
import { outboundJobs } from "../../src/service/outbound.ts";

import type { Job } from "../../src/shared/job.ts";
import { put } from "../../src/store/records.ts";
import { testApp } from "./runtime.ts";

/** The real app and store, with the jobs that notify and repair run by hand on the test's clock. */
export async function outbound(settings: object) {
  const { app, runtime } = await testApp({
    settings: { publicUrl: "https://nines.example", ...settings },
  });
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
