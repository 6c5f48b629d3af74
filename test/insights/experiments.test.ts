import { expect, test } from "vitest";
import { experimentHarm } from "../../src/alerts/kinds/experiment-harm.ts";
import { StoreRunner } from "../../src/alerts/store-runner.ts";
import { ALERT } from "../../src/model/alert.ts";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { insightTraffic } from "../../src/simulate/insight-traffic.ts";
import { START } from "../support/runtime.ts";
import { failed, inSession, insightApp, ok, request, times } from "./support.ts";

const inVariant = (variant: string, more = {}) => ({ experiments: { prompt: variant }, model: "m", ...more });
const prices = { m: { input: 2, cachedInput: 1, output: 10 } };
const valuesOf = (comparisons: { metric: string; controlValue: number; value: number }[]) =>
  Object.fromEntries(comparisons.map(({ metric, controlValue, value }) => [metric, [controlValue, value]]));

test("every metric is worked out from a session's events, resent or not, and its subagents'", async () => {
  const { runtime, get } = await insightApp({ settings: { prices } });
  const change = { type: "code_change", id: "c", repository: "r", saltId: "00000000", files: [] };
  const sessionOf = (variant: string, size: number) => [
    ...inSession(variant, [request(size * 1e6, { durationMs: 300 }, { cachedInputTokens: 5e5 })], inVariant(variant)),
    // None of these names the variant.
    ...inSession(variant, [
      { ...ok("grep"), id: "t", durationMs: 100 * size },
      { type: "user_message", satisfaction: 1 / size },
      change,
      { type: "code_check", changeId: "c", afterSeconds: 86_400, lines: 10, kept: 4 * size },
      { type: "code_check", changeId: "c", afterSeconds: 3600, lines: 10, kept: 10 },
    ]),
    ...inSession(`${variant}-child`, [failed("grep"), ...times(2 * size - 2, () => failed("grep", "?", "Unknown"))], {
      parentSessionId: variant,
    }),
  ];
  const events = [...sessionOf("control", 1), ...sessionOf("on", 2)];
  await runtime.send(events);
  await runtime.send(events);

  const [experiment] = (await get("experiments")).experiments;
  expect(valuesOf(experiment.comparisons)).toEqual({
    tool_error_rate: [0.5, 0.75],
    unknown_error_rate: [0, 0.5],
    keep_rate: [0.4, 0.8],
    satisfaction: [1, 0.5],
    cost: [1.5, 3.5],
    tokens: [1e6, 2e6],
    latency: [400, 500],
    tool_calls: [2, 4],
    cache_hit_rate: [0.5, 0.25],
  });
  expect(experiment).toMatchObject({ variants: [{ units: 1, sessions: 1 }, { units: 1 }], warnings: [] });
  expect(experiment.verdicts).toMatchObject([
    {
      variant: "on",
      verdict: "too_early",
      slices: expect.arrayContaining([
        expect.objectContaining({ value: "grep", controlCalls: 2, controlFailures: 1, calls: 4, failures: 3 }),
      ]),
      newGroups: [{ title: expect.stringContaining("?"), calls: 2, units: 1, significant: false }],
    },
  ]);
});

test("the unit is the user, and one seen in two variants is left out with a warning", async () => {
  const { runtime, get } = await insightApp();
  await runtime.send([
    ...times(200, (n) => inSession(`a${n}`, [ok("grep")], inVariant("control", { userId: "ann" }))).flat(),
    ...times(200, (n) => inSession(`b${n}`, [failed("grep")], inVariant("on", { userId: "bo" }))).flat(),
    ...["control", "on"].flatMap((variant) => inSession(variant, [ok("grep")], inVariant(variant, { userId: "cy" }))),
  ]);
  const [experiment] = (await get("experiments")).experiments;
  expect(experiment).toMatchObject({
    mixedUnits: 1,
    variants: [
      { units: 1, sessions: 200 },
      { units: 1, sessions: 200 },
    ],
    warnings: [{ kind: "mixed_units" }],
    verdicts: [{ verdict: "too_early" }],
  });
});

test("an unplanned split, a missing control and a missing price are warned of, and settings mend the first two", async () => {
  const settings = { experiments: { planned: { control: "old", weights: { old: 9, on: 1 } } } };
  const { runtime, get } = await insightApp({ settings });
  const sessions = times(400, (n) => {
    const variant = n % 10 === 0 ? "on" : "old";
    return inSession(`s${n}`, [request(100)], {
      model: "home-made",
      experiments: { planned: variant, constructor: variant },
    });
  });
  await runtime.send(sessions.flat());
  const warnings = async (name: string) =>
    (await get(`experiments?name=${name}`)).experiments[0].warnings.map(({ kind }: { kind: string }) => kind);
  expect(await warnings("constructor")).toEqual(["no_control", "sample_ratio_mismatch", "unpriced_models"]);
  expect(await warnings("planned")).toEqual(["unpriced_models"]);
  expect(valuesOf((await get("experiments?name=planned")).experiments[0].comparisons)).toEqual({ tokens: [100, 100] });
});

test("errors that are hidden or swallowed, and sessions with no price, are read from the events", async () => {
  const { runtime, get } = await insightApp({ settings: { prices } });
  const sessions = times(400, (n) => {
    const isOn = n % 2 === 1;
    const last = isOn ? { ...ok("grep"), resultSize: 0 } : failed("grep");
    const edit = isOn && n % 5 === 0 ? { ...ok("edit"), hiddenError: { message: "lost" } } : ok("edit");
    const calls = [{ ...ok("grep"), resultSize: 90 }, last, edit];
    const asked = request(1e6, { model: n < 40 ? "m" : "home-made" });
    return inSession(`s${n}`, [...calls, asked], inVariant(isOn ? "true" : "false"));
  });
  await runtime.send(sessions.flat());
  const [{ control, variants, comparisons, verdicts }] = (await get("experiments")).experiments;
  expect(control).toBe("false");
  expect(variants[0]).toMatchObject({ sessions: 200, measuredSessions: { cost: 20, tokens: 200, cache_hit_rate: 0 } });
  expect(valuesOf(comparisons).cost).toEqual([2, 2]);
  expect(verdicts).toMatchObject([{ verdict: "worse", trusted: false }]);
  expect(verdicts[0].guardrails.filter(({ status }) => status === "failed").map(({ kind }) => kind)).toEqual([
    "hidden_failures",
    "empty_results",
    "tools_and_models",
    "new_errors",
  ]);
});

const harmfulTraffic = (start: number, count: number, variants = ["control", "on"]) =>
  times(count, (n) => {
    const variant = variants[n % variants.length] as string;
    const fails = variant === "on" ? n % 3 === 0 : n % 50 === 0;
    const calls = [ok("grep"), ok("grep"), fails ? failed("grep") : ok("grep")];
    const experiments = { prompt: variant, harmless: n % 4 < 2 ? "control" : "on" };
    return inSession(`s${start}-${n}`, calls, { experiments }, start + n * 5000);
  }).flat();

test("a harmful variant raises one alert, which outlives a restart and ends once the variant is off", async () => {
  const { runtime } = await insightApp();
  async function alertsAt(now: number) {
    runtime.time.now = now;
    await new StoreRunner(runtime, experimentHarm).evaluate(now);
    return runtime.store.records.list(ALERT);
  }
  await runtime.send(harmfulTraffic(START - HOUR_MS, 600));
  const alerts = await alertsAt(START);
  expect(alerts).toMatchObject([
    { kind: "experiment_harm", backfill: false, resolvedAt: null, suspects: [{ dimension: "prompt", value: "on" }] },
  ]);
  expect(alerts[0]?.title).toMatch(/^Variant on of prompt does harm: [\d,]+% more tool errors$/);
  expect(await alertsAt(START + 5 * MINUTE_MS)).toMatchObject([{ id: alerts[0]?.id, resolvedAt: null }]);

  runtime.time.now = START + DAY_MS + HOUR_MS;
  await runtime.send(harmfulTraffic(START + DAY_MS, 20, ["control"]));
  expect(await alertsAt(runtime.time.now)).toMatchObject([{ resolvedAt: iso(runtime.time.now) }]);
});

test("harm in imported history is found before its end, and pages nobody", async () => {
  const { runtime } = await insightApp();
  await runtime.send(harmfulTraffic(START - 3 * HOUR_MS, 2000), { backfill: true });
  await new StoreRunner(runtime, experimentHarm).evaluateHistory(START);
  const alerts = await runtime.store.records.list(ALERT);
  expect(alerts).toMatchObject([{ subject: "prompt=on", backfill: true }]);
  expect(Date.parse(alerts[0]?.firedAt ?? "")).toBeLessThan(START - 2 * HOUR_MS);
});

test("the simulated traffic gives the verdicts that it was built for, with offline results beside them", async () => {
  const { runtime, get } = await insightApp();
  await runtime.send([...insightTraffic({ from: START - 3 * DAY_MS, to: START, seed: 1, sessionsPerHour: 12 })]);
  const { experiments } = await get("experiments");
  const named = (name: string) => experiments.find((found: { name: string }) => found.name === name);
  expect(named("plan-first")).toMatchObject({
    verdicts: [{ verdict: "better" }],
    evals: [{ tasks: 120, verdict: "better" }],
  });
  expect(named("short-prompt").verdicts[0].summary).toMatch(/% cheaper/);
  expect(named("eager-search").comparisons.filter(({ significant }: { significant: boolean }) => significant)).toEqual(
    [],
  );
});

test("an empty store answers every route", async () => {
  const { get } = await insightApp();
  expect(await get("experiments")).toEqual({ experiments: [], moreExperiments: 0, nextOffset: null });
  expect(await get("evals")).toEqual({ comparisons: [], scores: [] });
  expect(await get("keep-rate")).toEqual({ keepRate: [] });
  expect(await get("keep-rate/due?repository=r")).toEqual({ changes: [], repositories: [], nextOffset: null });
  expect(await get("satisfaction")).toEqual({ judge: null, messages: 0, waiting: 0, scores: [], signals: {} });
  expect(await get("spend")).toMatchObject({ calls: 0, costUsd: null, bySource: [] });
  expect(await get("advice")).toMatchObject({ recommendations: [], models: [], sampledFrom: null });
});

test("a long list of experiments comes in pages, the most recently active first, and says how many are left", async () => {
  const { runtime, get } = await insightApp();
  await runtime.send(
    times(5, (n) => inSession(`s${n}`, [ok("grep")], { experiments: { [`e${n}`]: "on" } }, START - n * HOUR_MS)).flat(),
  );
  expect(await get("experiments?limit=2&offset=1")).toMatchObject({
    experiments: [{ name: "e1" }, { name: "e2" }],
    moreExperiments: 2,
    nextOffset: 3,
  });
});

test("variants past the limit on names are not compared as if they were one", async () => {
  const { runtime, get } = await insightApp({ settings: { distinctNames: { variant: 2 } } });
  for (const variant of ["control", "a", "b", "c"])
    await runtime.send(inSession(variant, [ok("grep")], inVariant(variant)));
  const [{ variants, verdicts, warnings }] = (await get("experiments")).experiments;
  expect(variants.map(({ variant }) => variant)).toEqual(["control", "a"]);
  expect(verdicts.map(({ variant }) => variant)).toEqual(["a"]);
  expect(warnings.map(({ kind }) => kind)).toContain("too_many_variants");
});
