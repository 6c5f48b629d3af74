// How long the API takes over each request of each page of the web app, with 2 and with 20 million calls in the embedded
// store. Filling them takes minutes. To keep them between runs, give a folder: node bench/pages.bench.mjs DIR [PAGE...]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { median } from "simple-statistics";
import { loadConfig } from "../dist/config/load.js";
import { findRelease } from "../dist/releases/releases.js";
import { buildApp } from "../dist/server/app.js";
import { createLog } from "../dist/service/log.js";
import { openRuntime } from "../dist/service/runtime.js";
import { groupBy } from "../dist/shared/group-by.js";
import { listRequests } from "./support/page-requests.mjs";
import { BUG, END, storeMonth } from "./support/stored-month.mjs";

const MILLIONS = [2, 20];
const BUDGET_MS = 300;
const RUNS = 3;
/** A request that takes this long is not repeated. */
const ONCE_OVER_MS = 2000;

const [kept, ...only] = process.argv.slice(2);

/** What a pipeline waits for once a release's calls have changed. Another setting keeps the stored verdict from serving. */
async function timeVerdict({ store, clock, config: { releases } }) {
  const config = { releases: { ...releases, minMinutes: releases.minMinutes + 1 } };
  const [delays, began] = [monitorEventLoopDelay(), performance.now()];
  delays.enable();
  await findRelease({ store: { ...store }, clock, config }, BUG.version, {});
  delays.disable();
  return `${Math.round(performance.now() - began)} ms, and the longest stall was ${Math.round(delays.max / 1e6)} ms`;
}

async function timeRequests(folder, calls) {
  const config = loadConfig(undefined, {});
  const runtime = await openRuntime({ config, clock: () => END, log: createLog(config), folder });
  try {
    await storeMonth(runtime, calls);
    const app = await buildApp(runtime, { mode: "live" });
    async function get(url) {
      const response = await app.inject(`/api/v1/${url}`);
      if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode}: ${response.body}`);
      return response.json();
    }
    async function timeOnce(url) {
      // Under live traffic, neither ClickHouse nor the store could reuse what an earlier request found.
      await runtime.store.db.command("SYSTEM DROP QUERY CONDITION CACHE");
      const [began, cpu] = [performance.now(), process.cpuUsage()];
      await get(url);
      const { user, system } = process.cpuUsage(cpu);
      return { ms: performance.now() - began, cpuMs: (user + system) / 1000 };
    }
    const timed = [];
    for (const request of await listRequests(get)) {
      if (only.length > 0 && !only.includes(request.page)) continue;
      const runs = [await timeOnce(request.url)];
      while (runs.length < RUNS && runs[0].ms < ONCE_OVER_MS) runs.push(await timeOnce(request.url));
      timed.push({ ...request, ms: median(runs.map(({ ms }) => ms)), cpuMs: median(runs.map(({ cpuMs }) => cpuMs)) });
    }
    console.log(`With ${calls / 1e6} million calls, judging a release anew took ${await timeVerdict(runtime)}`);
    return timed;
  } finally {
    await runtime.close();
  }
}

const root = kept ?? mkdtempSync(join(tmpdir(), "toolnines-bench-"));
const results = [];
try {
  for (const millions of MILLIONS) results.push(await timeRequests(join(root, `${millions}m`), millions * 1e6));
} finally {
  if (!kept) rmSync(root, { recursive: true, force: true });
}

const [small, large] = results;
const slowest = (requests, { page, range }) =>
  requests.filter((one) => one.page === page && one.range === range).sort((a, b) => b.ms - a.ms)[0];
console.log(`Each page's slowest request, as the median of ${RUNS}, in ms.`);
console.table(
  groupBy(large, ({ page }) => page)
    .flatMap((ofPage) => groupBy(ofPage, ({ range }) => range))
    .map(([one]) => {
      const [before, after] = [slowest(small, one), slowest(large, one)];
      return {
        page: one.page,
        range: one.range,
        [`${MILLIONS[0]} million`]: Math.round(before.ms),
        [`${MILLIONS[1]} million`]: Math.round(after.ms),
        growth: Number((after.ms / before.ms).toFixed(1)),
        "its CPU": Math.round(after.cpuMs),
      };
    }),
);
const slow = large.filter(({ ms }) => ms >= BUDGET_MS);
for (const { url, range, ms, cpuMs } of slow) {
  const asked = url.replace(/(from|to|key|stepMinutes)=[^&]*&?/g, "").replace(/[?&]$/, "");
  console.log(`${Math.round(ms)} ms (${Math.round(cpuMs)} of CPU), ${range}: ${asked.slice(0, 100)}`);
}
console.log(`${large.length - slow.length} of ${large.length} requests answered in under ${BUDGET_MS} ms`);
if (slow.length > 0) process.exitCode = 1;
