// Memory through full load, and how cost grows with the data. Needs Linux.
// BENCH_MINUTES sets its length. BENCH_THEN_IDLE=1 also measures the idle cost afterwards, which takes up to 18 minutes more.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { bodyMaker } from "./support/calls.mjs";
import { load } from "./support/load.mjs";
import { SERVE, withServer } from "./support/process.mjs";

const MINUTES = Number(process.env.BENCH_MINUTES ?? 2.5);
const SIZE = 1000;

async function cpuShare(server, seconds) {
  const before = server.cpuSeconds();
  await sleep(seconds * 1000);
  return `${(((server.cpuSeconds() - before) / seconds) * 100).toFixed(1)}% of a core`;
}

await withServer(SERVE, {}, async (server) => {
  const nextBody = bodyMaker(SIZE);
  const cpuAtStart = server.cpuSeconds();
  const tenths = [];
  let total = 0;
  for (let tenth = 1; tenth <= 10; tenth++) {
    const isOver = (_, passed) => passed > MINUTES * 6;
    const { events, seconds } = await load(server.address, { size: SIZE, connections: 16, isOver, nextBody });
    total += events;
    tenths.push({
      "calls stored": total,
      "events/s": Math.round(events / seconds),
      "CPU µs/event so far": Number((((server.cpuSeconds() - cpuAtStart) / total) * 1e6).toFixed(1)),
      "resident MB": Math.round(server.residentMb()),
    });
  }
  console.table(tenths);
  const [first, last] = [tenths[0], tenths.at(-1)];
  const data = last["calls stored"] / first["calls stored"];
  const cost = (data * last["CPU µs/event so far"]) / first["CPU µs/event so far"];
  console.log(`${data.toFixed(1)} times the data cost ${cost.toFixed(1)} times the CPU`);

  if (process.env.BENCH_THEN_IDLE) {
    // Latency is judged in blocks of ten minutes, each two minutes after its end. Until then the load is still being judged.
    const judgingSeconds = Math.round(600 - ((Date.now() / 1000) % 600) + 180);
    console.log(`The next ${judgingSeconds} s, until the load is judged: ${await cpuShare(server, judgingSeconds)}`);
    console.log(`Idle afterwards, with its alerts open: ${await cpuShare(server, 300)}`);
  }
  // Under load the totals trail by up to 40 s, and the last recount's own time.
  let counted = 0;
  for (let waited = 0; counted !== total && waited < 90; waited++) {
    await sleep(1000);
    const { tools } = await (await fetch(`${server.address}/api/v1/tools`)).json();
    counted = tools.reduce((sum, { calls }) => sum + calls, 0);
  }
  const bytes = Number.parseInt(execFileSync("du", ["-sb", server.folder], { encoding: "utf8" }), 10);
  console.log(`Peak memory: ${Math.round(server.peakMb())} MB. On disk: ${Math.round(bytes / total)} bytes a call.`);
  console.log(`Counted ${counted} of ${total} acknowledged`);
  const errors = server
    .log()
    .split("\n")
    .filter((line) => line.includes('"level":"error"'));
  for (const line of errors) console.log(line.slice(0, 400));
  if (counted !== total || errors.length > 0) process.exitCode = 1;
});
