// What redaction, classification and fingerprints cost, against parsing the same event; and how the cost grows on
// text that is made to slow patterns down. CPU time, so that a busy machine does not count.
import { loadRules } from "../dist/classify/load-rules.js";
import { loadConfig } from "../dist/config/load.js";
import { createCallReader } from "../dist/intake/call-details.js";
import { createRedact } from "../dist/intake/redact.js";

const config = loadConfig(undefined, {});
const redact = createRedact(config);
const readCall = createCallReader(config, redact, loadRules(config));

/** Microseconds of CPU for one `work(n)`: the best of a few rounds. */
function cost(runs, work) {
  const rounds = [0, 1, 2, 3].map((round) => {
    const start = process.cpuUsage();
    for (let n = 0; n < runs; n++) work(round * runs + n);
    const { user, system } = process.cpuUsage(start);
    return (user + system) / runs;
  });
  return Math.min(...rounds);
}

const call = (fields) => ({
  type: "tool_call",
  id: "toolu_01A09q90qw90lq917835lq9",
  time: "2026-03-02T10:00:00.000Z",
  sessionId: "5c0375b4-57a5-4f26-b12d-d022ee4e51b7",
  model: "gpt-5.5",
  tool: "bash",
  status: "ok",
  arguments: { command: "npm test -- cart", timeout: 30_000, description: "Run the cart's tests" },
  ...fields,
});
const failed = (message) => call({ status: "error", error: { message } });
const [succeeded, repeated] = [call(), failed("File does not exist: /repo/src/cart.ts")];
const line = JSON.stringify(succeeded);
const parsing = cost(100_000, () => JSON.parse(line));
const costs = {
  "a call that succeeded": cost(100_000, () => readCall(succeeded)),
  "a failure seen before": cost(20_000, () => readCall(repeated)),
  "a new failure, expected": cost(3000, (n) => readCall(failed(`File does not exist: /repo/src/cart${n}.ts`))),
  "a new failure that no rule explains": cost(3000, (n) =>
    readCall(failed(`lost track of shard ${n} while moving it`)),
  ),
};
for (const [name, microseconds] of Object.entries(costs)) {
  console.log(`${name}: ${microseconds.toFixed(1)} µs, ${(microseconds / parsing).toFixed(1)} times JSON.parse`);
}

const UNITS = [
  ..."a A 1 . - _ / \\ ' \" ` : @ { [ ( < = * % \n \t".split(" "),
  ...[
    " ",
    "a ",
    "a.",
    "a/",
    "a-",
    "a:",
    "a@",
    "1.",
    "1 ",
    "a@a.",
    "a%40",
    " '",
    '\\"',
    "\n ",
    "\n at a",
    "{'",
    '{"a":',
    "(<",
  ],
  ...[
    "://a:",
    "://a:a/",
    "eyJ",
    "eyJaaaaaaaa-",
    "sk-",
    "SG.",
    "token=",
    'token:"',
    'token=\\"',
    "--a",
    "--token ",
    "bearer ",
  ],
  ...[
    "cookie: a",
    "key ",
    "key=aaaaaaaaaaaaaaaaaaa",
    "redis-cli ",
    "login a ",
    "<password>",
    "timeout ",
    "no a ",
    " -u a",
    "mysql ",
    "-----BEGIN PRIVATE KEY",
    "Error: ",
    "Error",
    "Output:\n",
    "command ",
    "$(",
    "cd a;",
  ],
  ...[
    "password ",
    "password\n",
    "password: a",
    "value: a",
    "secret a1",
    "a:a@",
    "a:5432:",
    "echo a ",
    "curl -",
    "%3D",
    "\\n",
  ],
  ...[
    "&amp;",
    "  ",
    "MIIEvQIBA",
    `${"Zz9".repeat(22)}\n`,
    "-----END PRIVATE KEY-----",
    "<token ",
    "set a_",
    "secret_key='",
  ],
  ...["exit ' ", "exit command '", "exit command [", "{'a':'", "A(", "Type validation failed: Value: ", "TypeError: "],
  ...[
    "a1b\n",
    "token=a1b\n",
    "ｐ",
    "\\uff50",
    "net use ",
    "htpasswd -b ",
    "<input ",
    "pwd=",
    "\n\nA: ",
    "Script failed\n",
    "KeyError(",
  ],
  ...[
    "bash -c ",
    "\u001b[",
    "\u001b]",
    "\u001b[1;",
    "invalid ",
    "not ",
    "Traceback (most recent call last):",
    "\n    at a (",
  ],
];
const hostile = (unit, length) => (n) => {
  const text = `${unit.repeat(Math.ceil(length / unit.length))}${n}`;
  readCall(call({ status: "error", arguments: { command: text }, error: { message: text, stack: text } }));
};
const results = UNITS.map((unit) => {
  const [short, long] = [cost(1, hostile(unit, 6000)), cost(1, hostile(unit, 60_000))];
  return { unit: JSON.stringify(unit), growth: long / Math.max(short, 1000), long };
});
const worstBy = (key) => results.reduce((worst, next) => (next[key] > worst[key] ? next : worst));
const [steepest, slowest] = [worstBy("growth"), worstBy("long")];
console.log(`${UNITS.length} hostile texts, each as message, stack and argument:`);
console.log(`  ten times the text costs at most ${steepest.growth.toFixed(1)} times as much (${steepest.unit})`);
console.log(`  the slowest of 60,000 characters takes ${(slowest.long / 1000).toFixed(0)} ms (${slowest.unit})`);
// Quadratic time would show as 100.
if (steepest.growth > 30) process.exitCode = 1;
