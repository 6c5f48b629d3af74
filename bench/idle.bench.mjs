// What a service costs while no event arrives, and how soon it then alerts. Needs Linux: node idle.bench.mjs [SECONDS]
// With BENCH_CLICKHOUSE_URL, the address of a server, the same is measured for a service whose store is there.
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { HOUR_MS, MINUTE_MS } from "../dist/shared/time.js";
import { createFleet } from "../dist/simulate/fleet.js";
import { simulate } from "../dist/simulate/traffic.js";
import { SERVE, withServer } from "./support/process.mjs";

const SECONDS = Number(process.argv[2] ?? 120);
/** For the history to be judged, and for its alerts to be sent and given their repairs. */
const WARM_UP_MS = 60_000;
const MAX_SHARE = 0.01;
const BROKEN_TOOLS = ["grep", "edit_file", "shell"];

const end = Date.now() - 20 * MINUTE_MS;
const incidents = BROKEN_TOOLS.map((tool) => ({
  from: end - HOUR_MS,
  tool,
  error: { rate: 0.2, type: "TypeError", message: `Cannot read properties of undefined (reading '${tool}')` },
}));
const history = simulate(createFleet({ sessionsPerMinute: 4, incidents }), { from: end - 12 * HOUR_MS, to: end });

async function post(server, events) {
  const body = events.map((event) => JSON.stringify(event)).join("\n");
  // The header says that the sender's clock is right, and its events only late.
  const headers = { "x-toolnines-sent-at": new Date().toISOString() };
  const response = await fetch(`${server.address}/v1/events`, { method: "POST", body, headers });
  if (!response.ok) throw new Error(await response.text());
}

/** The share of a core, what was open meanwhile, and the time from a new fault to its webhook. */
async function measure(name, events, env = {}) {
  const receiver = createServer(async (request, response) => {
    if (`${Buffer.concat(await request.toArray())}`.includes("new_tool")) receiver.emit("told");
    response.end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const webhook = {
    TOOLNINES_WEBHOOK_URL: `http://127.0.0.1:${receiver.address().port}`,
    TOOLNINES_WEBHOOK_SECRET: `whsec_${Buffer.alloc(32).toString("base64")}`,
  };
  return withServer(SERVE, { ...webhook, ...env }, async (server) => {
    for (let first = 0; first < events.length; first += 20_000) await post(server, events.slice(first, first + 20_000));
    await sleep(WARM_UP_MS);
    const before = server.cpuSeconds();
    await sleep(SECONDS * 1000);
    const share = (server.cpuSeconds() - before) / SECONDS;
    const list = async (key, query = "") =>
      (await (await fetch(`${server.address}/api/v1/${key}${query}`)).json())[key];
    const [alerts, repairs] = [await list("alerts", "?state=open"), await list("repairs")];

    const began = performance.now();
    const failure = { tool: "new_tool", status: "error", error: { message: "TypeError: run is not a function" } };
    await post(server, Array(50).fill(failure));
    await once(receiver, "told", { signal: AbortSignal.timeout(40_000) });
    if (share >= MAX_SHARE) process.exitCode = 1;
    return {
      store: name,
      events: events.length,
      "open alerts": alerts.length,
      repairs: repairs.length,
      "% of a core": Number((100 * share).toFixed(2)),
      "s from a fault to its webhook": Number(((performance.now() - began) / 1000).toFixed(1)),
    };
  }).finally(() => receiver.close());
}

const server = process.env.BENCH_CLICKHOUSE_URL;
const onServer = (name) => ({ TOOLNINES_CLICKHOUSE_URL: `${server}/bench_${name}_${Date.now()}` });
console.table(
  await Promise.all([
    measure("embedded", []),
    measure("embedded", history),
    ...(server ? [measure("server", [], onServer("empty")), measure("server", history, onServer("history"))] : []),
  ]),
);
