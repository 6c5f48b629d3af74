// One live evaluation of 10,000 series, against judging their history again: node evaluation.bench.mjs [HOURS]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { Evaluator } from "../dist/alerts/evaluator.js";
import { loadConfig } from "../dist/config/load.js";
import { openRuntime } from "../dist/service/runtime.js";
import { Random } from "../dist/simulate/random.js";

const HOURS = Number(process.argv[2] ?? 4);
const [TOOLS, MODELS] = [200, 10];
const CLASSES = ["InvalidArguments", "UnexpectedEnvironment", "ProviderError", "Timeout", "Unknown"];
const [STEP_MS, CALLS_PER_STEP, HOUR_MS] = [10_000, 500, 3_600_000];
const MEASURED_STEPS = 60;

const random = new Random("evaluation");
const below = (limit) => Math.floor(random.uniform() * limit);
// The measured steps cross the top of an hour, where the baselines learn and the checkpoint is written.
let now = Date.UTC(2026, 0, 5, 0, 55);

function nextStep() {
  const calls = Array.from({ length: CALLS_PER_STEP }, (_, index) => {
    const session = Math.floor(now / 300_000) * 1000 + below(500);
    const errorClass = CLASSES[below(CLASSES.length)];
    const fails = random.uniform() < (errorClass === "Unknown" ? 0.001 : 0.04);
    return {
      type: "tool_call",
      id: `${now}-${index}`,
      time: new Date(now + below(STEP_MS)).toISOString(),
      sessionId: `s${session}`,
      tool: `tool_${below(TOOLS)}`,
      model: `model-${session % MODELS}`,
      durationMs: 200 * random.logNormal(0.7),
      ...(fails ? { status: "error", error: { class: errorClass, message: "it failed" } } : { status: "ok" }),
    };
  });
  now += STEP_MS;
  return calls;
}

const folder = mkdtempSync(join(tmpdir(), "toolnines-bench-"));
const runtime = await openRuntime({
  config: loadConfig(undefined, {}),
  clock: () => now,
  log: pino({ level: "warn" }),
  folder,
});
const evaluator = new Evaluator(runtime);

async function evaluate() {
  const [began, usage] = [performance.now(), process.cpuUsage()];
  await evaluator.evaluate(now);
  const { user, system } = process.cpuUsage(usage);
  return { wall: performance.now() - began, cpu: (user + system) / 1000 };
}

try {
  for (let written = 0; written < HOURS * HOUR_MS; written += 30 * STEP_MS) {
    await runtime.intake.accept(Array.from({ length: 30 }, nextStep).flat());
  }
  await runtime.store.db.command("OPTIMIZE TABLE tool_calls FINAL");
  const history = await evaluate();
  const runs = [];
  for (let step = 0; step < MEASURED_STEPS; step++) {
    await runtime.intake.accept(nextStep());
    runs.push(await evaluate());
  }
  const sorted = (field) => runs.map((run) => run[field]).sort((a, b) => a - b);
  const at = (index) => ({ wall: sorted("wall").at(index), cpu: sorted("cpu").at(index) });
  const describe = ({ wall, cpu }) => `${wall.toFixed(0)} ms, ${cpu.toFixed(0)} ms of CPU`;
  const median = at(MEASURED_STEPS / 2);
  console.log(`${(TOOLS * MODELS * CLASSES.length).toLocaleString("en-US")} series at 50 calls a second`);
  console.log(`Judging ${HOURS} hours of history: ${describe(history)}`);
  console.log(`One evaluation, median of ${MEASURED_STEPS}: ${describe(median)}`);
  console.log(`The slowest: ${describe(at(-1))}`);
  console.log(`Ratio of history to the median: ${(history.cpu / median.cpu).toFixed(0)} in CPU`);
} finally {
  await runtime.close();
  rmSync(folder, { recursive: true, force: true });
}
