// HTTP intake against the floor: the same bytes put unparsed into a bare table of the same ClickHouse, with fsync.
// Needs Linux, and kcat for Kafka.
import { join } from "node:path";
import { median } from "simple-statistics";
import { load } from "./support/load.mjs";
import { SERVE, started, withServer } from "./support/process.mjs";

const SECONDS = Number(process.env.BENCH_SECONDS ?? 10);
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const WARM_UP_SECONDS = 2;
const FLOOR = join(import.meta.dirname, "support/floor.mjs");
const [BATCHES, SINGLES] = [
  { size: 1000, connections: 16 },
  { size: 1, connections: 256 },
];

const measure = (args, shape, env = {}) =>
  withServer(args, env, async (server) => {
    await load(server.address, { ...shape, isOver: (_, seconds) => seconds > WARM_UP_SECONDS });
    const cpuBefore = server.cpuSeconds();
    const { events, seconds } = await load(server.address, { ...shape, isOver: (_, passed) => passed > SECONDS });
    return { rate: events / seconds, cpuUs: ((server.cpuSeconds() - cpuBefore) / events) * 1e6 };
  });

/** One process is the api and the consumer, and shares the machine with the broker. */
async function throughKafka() {
  const args = ["-b", "127.0.0.1:1", "-X", "test.mock.num.brokers=1", "-C", "-t", "keep", "-q"];
  const broker = await started("kcat", args, /replaced with (\S+)\s/);
  return measure(SERVE, BATCHES, { TOOLNINES_KAFKA_BROKERS: broker.address }).finally(broker.stop);
}

const CASES = {
  "floor: unparsed, bare table, fsync": () => measure([FLOOR], BATCHES),
  "toolnines, 1,000 a request": () => measure(SERVE, BATCHES),
  "toolnines, one a request": () => measure(SERVE, SINGLES),
  "toolnines, 1,000 a request, by Kafka": throughKafka,
};
const names = Object.keys(CASES).filter((name) => new RegExp(process.env.BENCH_ONLY ?? "").test(name));

// The cases take turns, so that a noisy moment does not fall on one alone.
const runs = new Map(names.map((name) => [name, []]));
for (let round = 0; round < ROUNDS; round++) for (const name of names) runs.get(name).push(await CASES[name]());

const middle = (name, field) => median(runs.get(name).map((run) => run[field]));
const rows = names.map((name) => [
  name,
  {
    "events/s": Math.round(middle(name, "rate")),
    "CPU µs/event": Number(middle(name, "cpuUs").toFixed(1)),
    "of the floor": Number((middle(name, "rate") / middle(names[0], "rate")).toFixed(2)),
  },
]);
console.table(Object.fromEntries(rows));
