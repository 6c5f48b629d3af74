// What judging a tool's result costs, from 1 kB to 10 MB, and on text that is made to slow patterns down.
// CPU time, so that a busy machine does not count.
import { judgeResult } from "../dist/sdk/results/judge-result.js";

/** Microseconds of CPU for one `work()`: the best of a few rounds. */
function cost(runs, work) {
  const rounds = [0, 1, 2].map(() => {
    const start = process.cpuUsage();
    for (let n = 0; n < runs; n++) work();
    const { user, system } = process.cpuUsage(start);
    return (user + system) / runs;
  });
  return Math.min(...rounds);
}

/** In one piece, as text that was read from a file or a socket is. */
const flat = (text) => Buffer.from(text).toString();
const filled = (unit, size, start = "") => flat(start + unit.repeat(Math.ceil(size / unit.length)));
const source = (size) => filled('  if (!cart) throw new Error("no cart");\n', size);
const rows = (size) => Array.from({ length: size / 40 }, (_, id) => ({ id, status: "error", note: "x" }));

const RESULTS = {
  "a source file": source,
  "a source file as MCP content": (size) => ({ content: [{ type: "text", text: source(size) }] }),
  "a log that starts with an error": (size) => filled("Error: connection reset\n", size),
  "rows as objects": (size) => ({ rows: rows(size) }),
  "rows as JSON text": (size) => flat(JSON.stringify({ rows: rows(size) })),
  "a failed command as JSON text": (size) => flat(JSON.stringify({ stdout: source(size), exitCode: 1 })),
  "one long error": (size) => filled("x", size, "Error: "),
};
const SIZES = [1e3, 1e5, 1e7];
const judging = (result) => () => judgeResult({ tool: "read", result, arguments: { path: "src/cart.ts" } });

console.log("Microseconds to judge 1 kB, 100 kB and 10 MB, and the last as a share of JSON.stringify on it:");
let steepest = 0;
for (const [name, make] of Object.entries(RESULTS)) {
  const results = SIZES.map(make);
  const costs = results.map((result) => cost(1000, judging(result)));
  const share = costs[2] / cost(1, () => JSON.stringify(results[2]));
  steepest = Math.max(steepest, costs[2] / Math.max(costs[1], 1));
  console.log(`  ${name}: ${costs.map((one) => one.toFixed(1)).join(", ")} (${(100 * share).toFixed(3)}%)`);
}
console.log(`A hundred times the size costs at most ${steepest.toFixed(1)} times as much.`);

const STARTS = ["", "Error: ", "Error executing tool ", "Failed to a ", '{"error":"', "{'error': '", '"', "a."];
const UNITS = [" ", "a", "a.", "\n", "\nError", "\\", '"', "'", "{", "[", '{"error":', "\u001b[", "ing ", "(", "A"];
const hostile = STARTS.flatMap((start) =>
  UNITS.map((unit) => ({ text: JSON.stringify(start + unit), cost: cost(5, judging(filled(unit, 1e6, start))) })),
);
const slowest = hostile.reduce((worst, next) => (next.cost > worst.cost ? next : worst));
console.log(
  `The slowest of ${hostile.length} hostile texts of 1 MB takes ${(slowest.cost / 1000).toFixed(1)} ms (${slowest.text}).`,
);
// Linear time would show as 100.
if (steepest > 10) process.exitCode = 1;
