import { describe, expect, test } from "vitest";
import { MINUTE_KINDS } from "../../src/alerts/minute-detectors.ts";
import { LATENCY_BLOCK_MS } from "../../src/detect/detector.ts";
import { newEngineState, openProblems, settle } from "../../src/detect/engine.ts";
import { bucketOfSize, NAMED_SESSIONS } from "../../src/detect/result-sizes.ts";
import { groupBy } from "../../src/shared/group-by.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/shared/time.ts";
import { Random } from "../../src/simulate/random.ts";
import { settingsWith } from "./examples.ts";
import { at, MONDAY } from "./fleet.ts";

const kinds = MINUTE_KINDS.filter(({ name }) => name === "short_results");

/** `sizeOf` gives a session's typical result in a block. The first `lasting` sessions of each block never end. */
function detect(hours, sizeOf, { sessions = 12, lasting = 0, detection = {} } = {}) {
  const random = new Random(1, "sizes");
  const minutes = new Map();
  for (let block = MONDAY; block < at(hours); block += LATENCY_BLOCK_MS) {
    const hour = (block - MONDAY) / HOUR_MS;
    const votes = Array.from({ length: sessions }, (_, n) => ({
      session: n < lasting ? n : block + n,
      bucket: bucketOfSize(Math.round(sizeOf({ hour, random, isLasting: n < lasting }))),
    }));
    const buckets = groupBy(votes, ({ bucket }) => `${bucket}`).map((own) => [
      own[0].bucket,
      own.length,
      own.slice(0, NAMED_SESSIONS).map(({ session }) => session),
    ]);
    const start = block + LATENCY_BLOCK_MS - MINUTE_MS;
    const pairs = [{ tool: "search", model: "m", calls: sessions, failures: [] }];
    minutes.set(start, { start, pairs, latencies: [], resultSizes: [{ tool: "search", buckets }] });
  }
  const state = newEngineState(MONDAY);
  const traffic = [{ service: "default", environment: "default", minutes }];
  const ended = settle(state, { to: at(hours), traffic, kinds, settings: settingsWith(detection), downtime: [] });
  return [...ended, ...openProblems(state, kinds)];
}

const usual = ({ random }) => 2000 * random.logNormal(1);
const emptyAtRate = (rate, draw) => (draw.random.uniform() < rate ? 0 : usual(draw));

describe("alerts within half an hour, once, and ends with the fault, when results", () => {
  test.each([
    ["turn empty", usual, () => 0, true],
    ["turn into a stock phrase", usual, () => 17, false],
    ["are cut to a twentieth", usual, (draw) => usual(draw) / 20, false],
    ["turn empty in two sessions of three", usual, (draw) => emptyAtRate(0.67, draw), true],
    ["that were often empty always are", (draw) => emptyAtRate(0.3, draw), () => 0, true],
  ])("%s", (_, before, during, isEmpty) => {
    const problems = detect(30, (draw) => (draw.hour >= 24 && draw.hour < 27 ? during : before)(draw));
    expect(problems).toMatchObject([{ tool: "search", details: { isEmpty }, end: { reason: "recovered" } }]);
    const [{ since, firedAt, end }] = problems;
    expect(Math.abs(since - at(24))).toBeLessThanOrEqual(LATENCY_BLOCK_MS);
    expect(firedAt).toBeLessThanOrEqual(at(24.5));
    expect(end.time).toBeGreaterThan(at(27));
    expect(end.time).toBeLessThanOrEqual(at(27.5));
  });
});

describe("is quiet for two weeks when", () => {
  const daily = (hour) => Math.sin((2 * Math.PI * hour) / 24);
  test.each([
    ["sizes are widely spread", ({ random }) => 2000 * random.logNormal(2), {}],
    ["sizes swing fourfold over the day", (draw) => usual(draw) * 2 ** daily(draw.hour), { sessions: 100 }],
    [
      "a search finds nothing 35% to 65% of the time",
      (draw) => emptyAtRate(0.5 + 0.15 * daily(draw.hour), draw),
      { sessions: 100 },
    ],
    ["results are always empty", () => 0, {}],
    ["a tool that said Done says nothing", ({ hour }) => (hour < 24 ? 5 : 0), {}],
    ["results grow", (draw) => usual(draw) * (draw.hour < 24 ? 1 : 20), {}],
    [
      "three sessions find nothing for days",
      (draw) => (draw.isLasting && draw.hour > 24 ? 0 : usual(draw)),
      { sessions: 5, lasting: 3 },
    ],
  ])("%s", (_, sizeOf, options) => {
    expect(detect(14 * 24, sizeOf, options)).toEqual([]);
  });
});

test("a tool with one session in ten minutes is watched too", () => {
  const problems = detect(30, (draw) => (draw.hour < 24 ? usual(draw) : 0), { sessions: 1 });
  expect(problems).toMatchObject([{ end: null }]);
  expect(problems[0].firedAt).toBeLessThanOrEqual(at(26));
});

test("results that stay short become the new normal, and alert no more", () => {
  const problems = detect(100, (draw) => usual(draw) / (draw.hour < 24 ? 1 : 20), {
    detection: { acceptAfterHours: 12 },
  });
  expect(problems).toMatchObject([{ end: { reason: "accepted" } }]);
});
