// How long the API takes over each request of each page of the web app, with 20 million calls in the embedded store.
// Filling the store takes minutes. To keep it between runs, give a folder: node bench/pages.bench.mjs DIR [PAGE...]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { median } from "simple-statistics";
import { loadConfig } from "../dist/config/load.js";
import { buildApp } from "../dist/server/app.js";
import { createLog } from "../dist/service/log.js";
import { openRuntime } from "../dist/service/runtime.js";
import { floorTo, HOUR_MS, iso, MINUTE_MS } from "../dist/shared/time.js";
import { END, storeMonth } from "./support/stored-month.mjs";

const CALLS = 20_000_000;
const BUDGET_MS = 300;
const RUNS = 3;
/** The app's presets, with the steps that it draws them in. */
const RANGES = [
  { name: "1 hour", hours: 1, stepMinutes: 1 },
  { name: "24 hours", hours: 24, stepMinutes: 30 },
  { name: "30 days", hours: 720, stepMinutes: 720 },
];

async function requestsByPage({ hours, stepMinutes }, { groupIds, sessionId, get }) {
  const from = iso(floorTo(END - hours * HOUR_MS, stepMinutes * MINUTE_MS));
  const range = `from=${from}&to=${iso(END)}`;
  const { cutAt } = await get(`sessions?${range}&limit=1`);
  const steps = `${range}&stepMinutes=${stepMinutes}`;
  const marks = [`deploys?${range}`, `alerts?${range}`];
  const trends = (count) =>
    `series?by=groupId&${steps}&${groupIds
      .slice(0, count)
      .map((id) => `key=${id}`)
      .join("&")}`;
  const ofSession = `sessionId=${sessionId}&from=1970-01-01&limit=6`;
  const tool = "tool=tool-0";
  return {
    overview: [
      "status",
      "objectives",
      `series?${steps}`,
      `series?by=tool&${steps}&limit=25`,
      `tools?${range}`,
      `groups?${range}&errorClass=Unknown&limit=6`,
      trends(6),
      ...marks,
    ],
    tool: [
      `series?${tool}&${steps}`,
      `baselines?${tool}&${steps}`,
      `series?by=model&${tool}&${range}&stepMinutes=1440`,
      `groups?${tool}&${range}&limit=6`,
    ],
    groups: [`groups?${range}&limit=25`, `groups?search=error+7&${range}&limit=25`, trends(25)],
    group: [`groups/${groupIds[0]}?${range}`, "classes"],
    brief: [`repairs/${groupIds[0]}/brief`],
    sessions: [
      `sessions?${range}&limit=25`,
      `sessions?order=failures&${range}&limit=25`,
      `stuck-sessions?from=${cutAt ?? from}&to=${iso(END)}&limit=3`,
    ],
    session: [`sessions/${sessionId}/calls`, `reasoning?${ofSession}`, `cache/breaks?${ofSession}`],
    reasoning: [
      `reasoning/preserved?${range}&limit=25`,
      `reasoning?${range}&limit=6`,
      `cache?${range}&limit=25`,
      `cache/breaks?${range}&limit=6`,
    ],
    experiments: ["experiments?limit=25", "evals?from=2000-01-01", "keep-rate", "satisfaction?from=2000-01-01"],
    spend: [`spend?${range}`],
    advice: [`advice?${range}`],
  };
}

const [kept, ...only] = process.argv.slice(2);
const folder = kept ?? mkdtempSync(join(tmpdir(), "toolnines-bench-"));
const config = loadConfig(undefined, {});
const runtime = await openRuntime({ config, clock: () => END, log: createLog(config), folder });
try {
  await storeMonth(runtime.store, CALLS);
  const app = await buildApp(runtime, { mode: "live" });
  async function get(url) {
    const response = await app.inject(`/api/v1/${url}`);
    if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode}: ${response.body}`);
    return response.json();
  }
  async function time(url) {
    const runs = [];
    for (let run = 0; run < RUNS; run++) {
      const [began, cpu] = [performance.now(), process.cpuUsage()];
      await get(url);
      const { user, system } = process.cpuUsage(cpu);
      runs.push({ ms: performance.now() - began, cpuMs: (user + system) / 1000 });
    }
    return { url, ms: median(runs.map(({ ms }) => ms)), cpuMs: median(runs.map(({ cpuMs }) => cpuMs)) };
  }

  const subjects = {
    get,
    groupIds: (await get("groups?limit=25")).groups.map(({ id }) => id),
    sessionId: (await get("sessions?limit=1")).sessions[0].id,
  };
  const [[stored]] = await runtime.store.db.tuples("SELECT count() FROM tool_calls");
  console.log(`${stored.toLocaleString("en-US")} tool calls. Each request's median of ${RUNS}, in ms.`);
  const [rows, timed] = [[], new Map()];
  for (const range of RANGES) {
    for (const [page, urls] of Object.entries(await requestsByPage(range, subjects))) {
      if (only.length > 0 && !only.includes(page)) continue;
      for (const url of urls) if (!timed.has(url)) timed.set(url, await time(url));
      const times = urls.map((url) => timed.get(url));
      const [slowest] = times.toSorted((a, b) => b.ms - a.ms);
      const all = Math.round(times.reduce((sum, { ms }) => sum + ms, 0));
      rows.push({
        page,
        range: range.name,
        slowest: Math.round(slowest.ms),
        "its CPU": Math.round(slowest.cpuMs),
        "all in turn": all,
      });
    }
  }
  console.table(rows);
  const slow = [...timed.values()].filter(({ ms }) => ms >= BUDGET_MS);
  for (const { url, ms, cpuMs } of slow)
    console.log(`${Math.round(ms)} ms (${Math.round(cpuMs)} of CPU): ${url.slice(0, 100)}`);
  console.log(`${timed.size - slow.length} of ${timed.size} requests answered in under ${BUDGET_MS} ms`);
  if (slow.length > 0) process.exitCode = 1;
} finally {
  await runtime.close();
  if (!kept) rmSync(folder, { recursive: true, force: true });
}
