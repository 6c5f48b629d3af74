// What the SDK costs a harness, and how the reasoning check grows with a session. CPU time, so that a busy machine
// does not count. The sink is another process, so its work is not counted either.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { checkSession } from "../dist/reasoning/check-session.js";
import { loadModelFacts } from "../dist/reasoning/model-rules.js";
import { reduceExchange } from "../dist/sdk/exchange/reduce.js";
import { HistoryShortener } from "../dist/sdk/exchange/shorten.js";
import { Toolnines } from "../dist/sdk/index.js";
import { simulateExchanges } from "../dist/simulate/conversations.js";

const SINK = `
  const server = require("node:http").createServer((request, response) =>
    request.resume().on("end", () => response.end('{"rejected":[]}')));
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));
  process.stdin.resume().on("end", () => process.exit());`;
const sink = spawn(process.execPath, ["-e", SINK]);
const url = `http://127.0.0.1:${Number(await once(sink.stdout, "data"))}`;

/** Microseconds of CPU for one of `runs`: the best of a few rounds. */
async function cost(runs, round) {
  let best = Number.POSITIVE_INFINITY;
  for (let count = 0; count < 6; count++) {
    const start = process.cpuUsage();
    await round();
    const { user, system } = process.cpuUsage(start);
    best = Math.min(best, (user + system) / runs);
  }
  return best;
}

const CALLS = 20_000;
const CALLS_PER_BATCH = 1000;
const harness = { service: "agent", harnessVersion: "1.4.2", labels: { os: "linux" } };
const fields = { ...harness, model: "gpt-5.5", experiments: { "short-prompt": "on" } };
const toolnines = new Toolnines({ url });
const session = toolnines.session(fields);
const input = { command: "npm test -- cart", timeout: 30_000, description: "Run the cart's tests" };
const result = "x".repeat(4000);
const event = { ...fields, type: "tool_call", sessionId: session.id, tool: "shell", arguments: input };

const calling = (tool) =>
  cost(CALLS, async () => {
    for (let count = 1; count <= CALLS; count++) {
      await tool(input);
      if (count % CALLS_PER_BATCH === 0) await toolnines.flush();
    }
  });
const writing = await calling(async () => JSON.stringify({ ...event, time: new Date() }));
const bare = await calling(async () => result);
const added = (await calling(session.wrapTool("shell", async () => result))) - bare;
const { sent, dropped } = await toolnines.close();
sink.stdin.end();
console.log(
  `a wrapped tool call, sending included: ${added.toFixed(1)} µs, ${(added / (writing - bare)).toFixed(1)} times ` +
    `JSON.stringify of its event (${sent} sent, ${dropped} dropped)`,
);

const facts = loadModelFacts([]);
for (const length of [50, 200, 800]) {
  const times = Array.from({ length }, (_, number) => number * 1000);
  const exchanges = simulateExchanges({ sessionId: "s", model: "gpt-5.5", times });
  const histories = new HistoryShortener();
  const calls = exchanges.map((exchange, number) => {
    const { usage, digests } = reduceExchange(exchange);
    const { id, model } = exchange;
    return { id, model, time: times[number], ...usage, digests: histories.shorten("s", id, digests) };
  });
  const last = exchanges.at(-1);
  const body = JSON.stringify(last.request);
  const parsing = await cost(1, () => JSON.stringify(JSON.parse(body)));
  const reducing = await cost(1, () =>
    histories.shorten("s", "again", reduceExchange({ ...last, request: JSON.parse(body) }).digests),
  );
  const checking = await cost(1, () => [...checkSession(calls, facts, times.at(-1))]);
  const stored = JSON.stringify(calls.map(({ digests }) => digests)).length / length;
  console.log(
    `call ${length} of a session, ${Math.round(body.length / 1000)} kB: ${(reducing / 1000).toFixed(1)} ms to reduce ` +
      `(${(reducing / parsing).toFixed(1)} times parsing and writing it), ${(checking / 1000).toFixed(1)} ms to check, ` +
      `${Math.round(stored)} bytes of digests a call`,
  );
}
