// Wherever evaluation skips work, it must give what the plain way gives.
import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeState, encodeState } from "../../src/alerts/checkpoint.ts";
import { MINUTE_KINDS } from "../../src/alerts/minute-detectors.ts";
import { newEngineState, openProblems, provisionalSteps, runToEnd, settle } from "../../src/detect/engine.ts";
import { lazyCopy, peekValues } from "../../src/detect/lazy-copy.ts";
import { MINUTE_MS } from "../../src/shared/time.ts";
import { Random } from "../../src/simulate/random.ts";
import { settingsWith } from "./examples.ts";
import { MONDAY } from "./fleet.ts";

const key = fc.nat(40);
const mapOf = (value) => fc.array(fc.tuple(key, value), { maxLength: 60, size: "max" }).map((all) => new Map(all));
const entry = () => fc.record({ count: fc.nat() }, { noNullPrototype: true });

test("a lazy copy behaves as a whole copy does, and leaves its original alone", () => {
  const changes = {
    add: (map, at) => map.has(at) && map.get(at).count++,
    set: (map, at) => map.set(at, { count: at }).size,
    delete: (map, at) => map.delete(at),
    prune: (map, at) => map.forEach((value, own) => void (own % 7 === at ? map.delete(own) : value.count++)),
    peek: (map) => JSON.stringify(peekValues(map)),
  };
  const steps = fc.array(fc.tuple(fc.constantFrom(...Object.values(changes)), key), { maxLength: 30, size: "max" });
  const property = fc.property(mapOf(entry()), steps, (original, all) => {
    const [before, whole, lazy] = [structuredClone(original), structuredClone(original), lazyCopy(original)];
    for (const [change, at] of all) expect(change(lazy, at)).toEqual(change(whole, at));
    expect([lazy.size, ...lazy]).toEqual([whole.size, ...whole]);
    expect([...original]).toEqual([...before]);
  });
  fc.assert(property, { seed: 1 });
});

test("a state comes back from its checkpoint with every Map in order", () => {
  const inOrder = (state) => JSON.stringify(state, (_, value) => (value instanceof Map ? { all: [...value] } : value));
  const long = new Map(Array.from({ length: 1200 }, (_, n) => [`${n}`, [n, null]]));
  const property = fc.property(mapOf(fc.oneof(entry(), mapOf(entry()))), (maps) => {
    expect(inOrder(decodeState(encodeState({ maps, long })))).toBe(inOrder({ maps, long }));
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

/** Some of 60 series have calls in each minute, and from `faultAt` on one tool fails. */
function trafficOf(random: Random, from: number, to: number, faultAt: number) {
  const minutes = new Map();
  for (let start = from; start < to; start += MINUTE_MS) {
    const pairs = Array.from({ length: 60 }, (_, n) => n).flatMap((n) => {
      const [tool, isFaulty] = [`t${n % 20}`, start >= faultAt && n % 20 === 3];
      if (!isFaulty && random.uniform() < 0.7) return [];
      const failures = Array.from({ length: isFaulty ? 12 : Number(random.uniform() < 0.2) }, () => ({
        errorClass: random.uniform() < 0.8 ? "Timeout" : "Unknown",
        groupId: tool,
        session: Math.floor(random.uniform() * 1000),
        count: 1,
      }));
      return { tool, model: `m${Math.floor(n / 20)}`, calls: 30, failures };
    });
    minutes.set(start, { start, pairs, latencies: [], isBackfill: false, isDowntime: false });
  }
  return [{ service: "default", environment: "default", minutes }];
}

test("provisional minutes open what settling them opens, and change nothing", () => {
  const kinds = MINUTE_KINDS.filter(({ detector }) => detector.runsProvisionally);
  const common = { kinds, settings: settingsWith(), downtime: [] };
  const seen = new Set<string>();
  const property = fc.property(
    fc.nat(),
    fc.integer({ min: 112, max: 124 }),
    fc.nat(4),
    (seed, settledMinutes, lead) => {
      const [random, state] = [new Random(`${seed}`), newEngineState(MONDAY)];
      const cursor = MONDAY + settledMinutes * MINUTE_MS;
      const [to, faultAt] = [cursor + 3 * MINUTE_MS, cursor + (2 - lead) * MINUTE_MS];
      settle(state, { ...common, to: cursor, traffic: trafficOf(random, MONDAY, cursor, faultAt) });
      const before = encodeState(state);
      const batch = { ...common, to, traffic: trafficOf(random, cursor, to, faultAt) };
      const provisional = runToEnd(provisionalSteps(state, batch));
      expect(encodeState(state)).toBe(before);

      const isNewHour = settledMinutes <= 120 && settledMinutes + 3 > 120;
      settle(state, batch);
      const settled = openProblems(state, kinds).filter(({ firedAt }) => firedAt > cursor);
      // Only settling learns from the hour that ends, which moves the figures a little.
      const where = ({ kind, tool, errorClass }) => ({ kind, tool, errorClass });
      expect(isNewHour ? provisional.map(where) : provisional).toEqual(isNewHour ? settled.map(where) : settled);
      for (const { kind } of provisional) seen.add(kind);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 15 });
  expect([...seen]).toEqual(expect.arrayContaining(["error_rate_anomaly", "unknown_error_rate"]));
});
