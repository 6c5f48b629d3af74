// `toolnines replay` of a large events file, against reading the file and parsing its lines:
// node replay.bench.mjs [CALLS | FILE]
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CLI, describeRun, measureRun } from "./support/measure-run.mjs";

const OWN_FILE = /\D/.test(process.argv[2] ?? "") ? process.argv[2] : undefined;
const CALLS = OWN_FILE ? 0 : Number(process.argv[2] ?? 2_800_000);
const CALLS_PER_WRITE = 50_000;
const [START, SPAN_MS] = [Date.UTC(2026, 0, 5), 14 * 24 * 3_600_000];
const TOOLS = "read grep edit shell glob write fetch search test lint plan task".split(" ");
const MODELS = ["model-a", "model-b", "model-c", "model-d"];
const ERRORS = ["no answer in 30 s", "ENOENT: no such file or directory, open 'a.ts'", "429 Too Many Requests"];

let seed = 1;
function pick(list) {
  seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0;
  return list[Math.floor((seed / 2 ** 32) * list.length)];
}
const ONE_IN_25 = [true, ...Array(24).fill(false)];

function call(index) {
  const session = Math.floor(index / 40);
  return JSON.stringify({
    type: "tool_call",
    id: `c${index}`,
    time: new Date(START + (index / CALLS) * SPAN_MS).toISOString(),
    sessionId: `s${session}`,
    tool: pick(TOOLS),
    model: MODELS[session % MODELS.length],
    labels: { os: session % 3 === 0 ? "darwin" : "linux" },
    ...(pick(ONE_IN_25) ? { status: "error", error: { message: pick(ERRORS) } } : { status: "ok" }),
  });
}

const READ_AND_PARSE = `
  const input = require("node:fs").createReadStream(process.argv[1]);
  require("node:readline").createInterface({ input }).on("line", (line) => JSON.parse(line));`;

const folder = mkdtempSync(join(tmpdir(), "toolnines-bench-"));

try {
  const file = OWN_FILE ?? join(folder, "calls.jsonl");
  for (let first = 0; first < CALLS; first += CALLS_PER_WRITE) {
    const lines = Array.from({ length: Math.min(CALLS_PER_WRITE, CALLS - first) }, (_, n) => call(first + n));
    appendFileSync(file, `${lines.join("\n")}\n`);
  }
  const floor = measureRun(["-e", READ_AND_PARSE, file]);
  const replay = measureRun([CLI, "replay", file, "--json"]);
  const { tools, events, alerts } = JSON.parse(replay.stdout);
  const counted = tools.reduce((sum, { calls }) => sum + calls, 0);
  if (!OWN_FILE && counted !== CALLS) throw new Error(`The report counts ${counted} of ${CALLS} calls`);

  console.log(`Read and parse ${events.accepted.toLocaleString("en-US")} lines: ${describeRun(floor)}`);
  console.log(`Replay them, with ${alerts.length} alerts: ${describeRun(replay)}`);
  console.log(`Ratio: ${(replay.wall / floor.wall).toFixed(1)} in time, ${(replay.cpu / floor.cpu).toFixed(1)} in CPU`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
