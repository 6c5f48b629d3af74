// What evaluation costs as the number of known series grows while the traffic stays the same, and how long it holds up
// the thread that answers requests: node evaluation.bench.mjs [TOOLS...]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { Evaluator } from "../dist/alerts/evaluator.js";
import { loadConfig } from "../dist/config/load.js";
import { openRuntime } from "../dist/service/runtime.js";
import { HOUR_MS, MINUTE_MS } from "../dist/shared/time.js";
import { Random } from "../dist/simulate/random.js";

const TOOL_COUNTS = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [50, 500, 5000];
const [MODELS, HOURS, ACTIVE_TOOLS] = [20, 3, 25];
const [STEP_MS, CALLS_PER_STEP] = [10_000, 500];
const START = Date.UTC(2026, 0, 5);

const random = new Random("evaluation");
const below = (limit) => Math.floor(random.uniform() * limit);
let made = 0;
const call = (time, tool, model) => ({
  type: "tool_call",
  id: `c${made++}`,
  time: new Date(time).toISOString(),
  sessionId: `s${Math.floor(time / 300_000)}-${below(500)}`,
  tool: `tool_${tool}`,
  model: `model-${model}`,
  durationMs: 200 * random.logNormal(0.7),
  ...(random.uniform() < 0.02
    ? { status: "error", error: { class: "Timeout", message: "no answer" } }
    : { status: "ok" }),
});

async function measure(tools, runtime, time) {
  let evaluator = new Evaluator(runtime);
  let longestStallMs = 0;
  async function evaluate() {
    const delays = monitorEventLoopDelay({ resolution: 10 });
    delays.enable();
    await sleep(15);
    const usage = process.cpuUsage();
    await evaluator.evaluate(time.now);
    const { user, system } = process.cpuUsage(usage);
    await sleep(15);
    delays.disable();
    longestStallMs = Math.max(longestStallMs, delays.max / 1e6);
    return Math.round((user + system) / 1000);
  }
  /** The CPU of each evaluation up to a time, the least first. Only a few of the series have calls. */
  async function liveUntil(end) {
    const costs = [];
    while (time.now < end) {
      const calls = Array.from({ length: CALLS_PER_STEP }, () =>
        call(time.now + below(STEP_MS), below(ACTIVE_TOOLS), below(MODELS)),
      );
      time.now += STEP_MS;
      await runtime.intake.accept(calls);
      costs.push(await evaluate());
    }
    return costs.sort((a, b) => a - b);
  }

  // Every tool has one call on every model in each hour.
  const turnMs = (50 * MINUTE_MS) / MODELS;
  for (let turn = 0; turn < HOURS * MODELS; turn++) {
    const from = START + Math.floor(turn / MODELS) * HOUR_MS + (turn % MODELS) * turnMs;
    await runtime.intake.accept(Array.from({ length: tools }, (_, n) => call(from + below(turnMs), n, turn % MODELS)));
  }
  await runtime.store.db.command("OPTIMIZE TABLE tool_calls FINAL");
  const history = await evaluate();
  const usual = await liveUntil(START + HOURS * HOUR_MS - MINUTE_MS);
  // At the top of an hour the baselines learn, and the checkpoint is written.
  const hourly = await liveUntil(START + HOURS * HOUR_MS + 4 * MINUTE_MS);
  await evaluator.close();
  evaluator = new Evaluator(runtime);
  const restart = await evaluate();
  await evaluator.close();
  return {
    series: tools * MODELS,
    "median ms": usual[usual.length >> 1],
    "top of the hour": hourly.at(-1),
    restart,
    [`${HOURS} hours`]: history,
    "longest stall ms": Math.round(longestStallMs),
    "peak MB": Math.round(process.resourceUsage().maxRSS / 1024),
  };
}

const results = [];
for (const tools of TOOL_COUNTS) {
  const folder = mkdtempSync(join(tmpdir(), "toolnines-bench-"));
  const time = { now: START + HOURS * HOUR_MS - 7 * MINUTE_MS };
  const options = { config: loadConfig(undefined, {}), clock: () => time.now, log: pino({ level: "warn" }), folder };
  const runtime = await openRuntime(options);
  try {
    results.push(await measure(tools, runtime, time));
  } finally {
    await runtime.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
console.log(`CPU of one evaluation, with 50 calls a second in ${ACTIVE_TOOLS * MODELS} of the series:`);
console.table(results);
const [first, last] = [results[0], results.at(-1)];
const ratio = (field) => (last[field] / first[field]).toFixed(1);
console.log(`Ratio: ${ratio("series")} times the series cost ${ratio("median ms")} times the CPU`);
