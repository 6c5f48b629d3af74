// The insights' queries on a month of traffic, against one plain scan of it: node insights.bench.mjs [TOOL_CALLS]

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { loadConfig } from "../dist/config/load.js";
import { readInvalidArguments } from "../dist/insights/arguments/invalid-arguments.js";
import { costsOfGroups } from "../dist/insights/cost/cost.js";
import { READERS } from "../dist/insights/readers.js";
import { pricingOf } from "../dist/insights/spend/prices.js";
import { openRuntime } from "../dist/service/runtime.js";
import { listGroups } from "../dist/store/groups.js";

const CALLS = Number(process.argv[2] ?? 20_000_000);
const DAYS = 30;
const DAY_MS = 86_400_000;
const END = Math.floor(Date.now() / DAY_MS) * DAY_MS;
const START = END - DAYS * DAY_MS;
const TOOLS = ["read", "grep", "edit", "shell", "glob", "write", "fetch", "search"];
const BODY = JSON.stringify({
  context: {
    system: 9000,
    toolDefinitions: 14_000,
    user: 800,
    assistant: 4000,
    toolResults: { read: 30_000, grep: 900 },
  },
  toolsOffered: Object.fromEntries([...TOOLS, "browser"].map((tool) => [tool, 1500])),
  toolsCalled: ["read"],
});

// Sessions of 40 tool calls and 10 model calls, from 50,000 users. The experiment has run for the last week.
const COMMON = "time, sessionId, id, userHash, service, environment, model, experiments, receivedAt, durationMs";
const common = (callsPerRow) => `
  fromUnixTimestamp64Milli(toInt64(${START} + number * ${(callsPerRow * DAYS * DAY_MS) / CALLS})) AS at,
  toString(intDiv(number * ${callsPerRow}, 40) AS session), toString(number), toString(session % 50000), 'default', 'default',
  ['claude-sonnet-4-5', 'gpt-5.4'][1 + intHash32(session) % 2],
  if(at >= toDateTime(${(END - 7 * DAY_MS) / 1000}), map('prompt', ['control', 'on'][1 + session % 2]), map()), at, 100`;

async function fill(runtime) {
  const { db, rollups } = runtime.store;
  const perDay = Math.floor(CALLS / DAYS / 4) * 4;
  for (let day = 0; day < DAYS; day++) {
    await db.command(
      `INSERT INTO tool_calls (${COMMON}, tool, errorClass, groupId, errorMessage)
      SELECT ${common(1)}, {tools:Array(String)}[1 + intHash32(number) % 8] AS tool,
        if(intHash64(number) % 25 = 0, if(tool = 'edit', 'InvalidArguments', 'Timeout'), '') AS class, if(class = '', '', tool), class
      FROM numbers(${day * perDay}, ${perDay})`,
      { tools: TOOLS },
    );
    await db.command(
      `INSERT INTO model_calls (${COMMON}, inputTokens, cachedInputTokens, outputTokens, body)
      SELECT ${common(4)}, 20000 + number % 9000, 18000, 300, {body:String} FROM numbers(${(day * perDay) / 4}, ${perDay / 4})`,
      { body: BODY },
    );
  }
  await rollups.refresh();
  await rollups.hourly.catchUp(pricingOf(runtime));
}

/** The better of two runs. */
async function measure(work) {
  const runs = [];
  for (let run = 0; run < 2; run++) {
    const [began, used] = [performance.now(), process.cpuUsage()];
    await work();
    const { user, system } = process.cpuUsage(used);
    runs.push({ wall: performance.now() - began, cpu: (user + system) / 1000 });
  }
  return runs.sort((a, b) => a.cpu - b.cpu)[0];
}

const folder = mkdtempSync(join(tmpdir(), "toolnines-bench-"));
const runtime = await openRuntime({
  config: loadConfig(undefined, {}),
  clock: () => END,
  log: pino({ level: "silent" }),
  folder,
});
try {
  await fill(runtime);
  await runtime.store.db.command("SYSTEM STOP MERGES");
  const scan = await measure(() =>
    runtime.store.db.rows("SELECT tool, model, count() FROM tool_calls FINAL GROUP BY ALL"),
  );
  console.log(
    `${CALLS} tool calls and ${CALLS / 4} model calls in ${DAYS} days. One scan: ${scan.cpu.toFixed(0)} ms of CPU`,
  );
  const { db } = runtime.store;
  const costs = async (filter) => costsOfGroups(db, await listGroups(db, filter), filter, END);
  const readers = {
    ...READERS,
    "one group's cost": (_, range) => costs({ ...range, groupId: "edit" }),
    "every group's cost": (_, range) => costs(range),
    "invalid arguments": (_, range) => readInvalidArguments(db, range),
  };
  const cases = [
    ["spend", 1],
    ["spend", DAYS],
    ["advice", 1],
    ["advice", DAYS],
    ["experiments", DAYS],
    ["one group's cost", DAYS],
    ["every group's cost", DAYS],
    ["invalid arguments", DAYS],
  ];
  for (const [name, days] of cases) {
    const { wall, cpu } = await measure(() => readers[name](runtime, { from: END - days * DAY_MS, to: END }));
    console.log(
      `${name}, ${days} d: ${wall.toFixed(0)} ms, ${cpu.toFixed(0)} ms of CPU, ${(cpu / scan.cpu).toFixed(2)} scans`,
    );
  }
} finally {
  await runtime.close();
  rmSync(folder, { recursive: true, force: true });
}
