import { calcPrice } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { describeSpend } from "../../src/cli/insights/describe-spend.ts";
import type { Spend } from "../../src/model/spend.ts";
import { checkReasoningHistory } from "../../src/reasoning/history.ts";
import { inSession, insightApp, request, times } from "./support.ts";

const prices = { m: { input: 10, cachedInput: 1, cacheWrite: 20, output: 100 } };
const sources = ({ bySource }: Spend, field: "tokens" | "costUsd") =>
  Object.fromEntries(bySource.map((row) => [row.tool ?? row.source, Number(row[field]?.toFixed(6))]));

test("each call costs what the price library says, on its day and in its tier", async () => {
  const { runtime, get } = await insightApp();
  const calls = [
    ["claude-sonnet-4-5-20250929", "2026-03-01", 150_000],
    ["claude-sonnet-4-5-20250929", "2026-03-01", 250_000],
    ["o3", "2025-06-01", 100_000],
    ["o3", "2025-07-01", 100_000],
    ["openai/gpt-4o", "2026-03-01", 100_000],
  ] as const;
  const usage = { cachedInputTokens: 60_000, cacheWriteTokens: 10_000, outputTokens: 2000 };
  await runtime.send(calls.map(([model, day, input]) => request(input, { model, time: `${day}T08:00:00Z` }, usage)));
  const expected = calls.reduce((sum, [model, day, input_tokens]) => {
    const tokens = { input_tokens, cache_read_tokens: 60_000, cache_write_tokens: 10_000, output_tokens: 2000 };
    return sum + (calcPrice(tokens, model.replace("openai/", ""), { timestamp: new Date(day) })?.total_price as number);
  }, 0);
  const spend: Spend = await get("spend?from=2025-01-01");
  expect(spend.costUsd).toBeCloseTo(expected, 9);
  expect(spend.byDay.map(({ day }) => day)).toEqual(["2025-06-01", "2025-07-01", "2026-03-01"]);
});

test("a write for an hour costs more, and an advisor and a compaction are calls of their own", async () => {
  const own = { input: 1, output: 1, cacheWrite: 2 };
  const { runtime, get } = await insightApp({ settings: { prices: { own, hourly: { ...own, cacheWrite1h: 5 } } } });
  const writes = { cacheWriteTokens: 100_000, cacheWrite1hTokens: 60_000 };
  const models = ["own", "hourly", "claude-sonnet-4-5", "us.anthropic.claude-sonnet-4-20250514-v1:0"];
  const usage = {
    input_tokens: 0,
    cache_creation_input_tokens: 1000,
    cache_creation: { ephemeral_1h_input_tokens: 1000 },
    iterations: [
      { type: "compaction", input_tokens: 2000 },
      { type: "advisor_message", model: "claude-opus-4-6", input_tokens: 4000, output_tokens: 100 },
      { type: "message", cache_creation_input_tokens: 1000 },
    ],
  };
  const exchange = { api: "anthropic-messages", request: {}, response: { content: [], usage } };
  await runtime.send([
    ...models.map((model) => request(100_000, { model }, writes)),
    { type: "model_exchange", id: "x", model: "claude-haiku-4-5", ...exchange },
  ]);
  const { byModel }: Spend = await get("spend");
  const costs = byModel.map(({ model, calls, costUsd }) => [model, [calls, Number(costUsd?.toFixed(6))]]);
  expect(Object.fromEntries(costs)).toMatchObject({
    own: [1, 0.2],
    hourly: [1, 0.38],
    "claude-sonnet-4-5": [1, 0.51],
    "us.anthropic.claude-sonnet-4-20250514-v1:0": [1, 0.51],
    "claude-haiku-4-5": [2, 0.004],
    "claude-opus-4-6": [1, 0.0225],
  });
});

test("a model with no price is never free, the settings beat the library, and a reported cost beats both", async () => {
  const { runtime, get } = await insightApp({ settings: { prices: { "gpt-4o": { input: 1, output: 1 } } } });
  const calls = [
    request(1e6, { model: "gpt-4o" }),
    request(1e6, { model: "o3", costUsd: 7 }),
    request(5, { model: "x" }),
  ];
  await runtime.send(inSession("s", calls));
  const spend: Spend = await get("spend");
  expect(spend).toMatchObject({ costUsd: 8, unpriced: { calls: 1, tokens: 5, models: ["x"] } });
  expect(spend.byModel.map(({ model, costUsd, price }) => [model, costUsd, price])).toEqual([
    ["o3", 7, "reported"],
    ["gpt-4o", 1, "settings"],
    ["x", null, "none"],
  ]);
  const alone = describeSpend(await get("spend?model=x"));
  expect(alone).toContain("No price is known for x");
  expect(alone).not.toContain("$");
});

test("spend divides by billing type and by source, with the opening of the request cached first", async () => {
  const { runtime, get } = await insightApp({ settings: { prices } });
  const context = { system: 600, toolDefinitions: 1200, user: 300, toolResults: { grep: 900 } };
  const usage = { cachedInputTokens: 600, cacheWriteTokens: 100, outputTokens: 50, reasoningTokens: 20 };
  await runtime.send([
    ...inSession("s", [request(1000, { context }, usage)], { model: "m" }),
    ...inSession("child", [request(200, { context })], { model: "m", parentSessionId: "s" }),
  ]);
  const spend: Spend = await get("spend");
  expect(spend).toMatchObject({ tokens: 1250, sessions: 1, cacheHitRate: 0.6, callsWithCacheCount: 1 });
  expect(spend.byBilling.map(({ tokens }) => tokens)).toEqual([50, 500, 600, 100]);
  const tokens = {
    system: 200,
    toolDefinitions: 400,
    user: 100,
    grep: 300,
    assistant: 30,
    reasoning: 20,
    subagents: 200,
  };
  expect(sources(spend, "tokens")).toEqual(tokens);
  expect(sources(spend, "costUsd")).toMatchObject({
    system: 0.0002,
    grep: 0.00375,
    reasoning: 0.002,
    subagents: 0.002,
  });
  expect(spend.bySource.filter(({ estimated }) => !estimated).map(({ source }) => source)).toEqual(["subagents"]);
});

test("what a transcript does not show is not blamed on what it does", async () => {
  const { runtime, get } = await insightApp({ settings: { prices } });
  await runtime.send(inSession("s", [request(10_000, { context: { user: 400 } }), request(500)], { model: "m" }));
  expect(sources(await get("spend"), "tokens")).toEqual({ user: 100, unmeasured: 10_400 });
});

test("a history that the provider holds is not blamed on the system prompt and the tools", async () => {
  const { runtime, get } = await insightApp({ settings: { prices } });
  const exchange = {
    type: "model_exchange",
    api: "openai-responses",
    request: { instructions: "x".repeat(400), previous_response_id: "resp_1", input: "Go on" },
    response: { output: [], usage: { input_tokens: 50_000 } },
  };
  await runtime.send(inSession("s", [exchange], { model: "m" }));
  expect(sources(await get("spend"), "tokens")).toEqual({ system: 100, unmeasured: 49_900 });
});

test("what was not reported is not counted as zero", async () => {
  const { runtime, get } = await insightApp({ settings: { prices } });
  await runtime.send([
    ...inSession("priced", [request(100_000, { context: { user: 400_000 } })], { model: "m" }),
    ...times(9, (n) => inSession(`unpriced${n}`, [request(100)], { model: "x" })).flat(),
    ...inSession("cost-alone", [{ type: "model_call", costUsd: 3 }], { model: "y" }),
    ...inSession("no-usage", [{ type: "model_call" }], { model: "gpt-4o" }),
  ]);
  const spend: Spend = await get("spend");
  expect(spend).toMatchObject({
    costUsd: 4,
    sessions: 12,
    sessionsWithCost: 2,
    costPerSessionUsd: 2,
    cacheHitRate: null,
  });
  expect(spend.byBilling.filter(({ costUsd }) => costUsd)).toMatchObject([
    { type: "uncachedInput", costUsd: 1 },
    { type: "unmeasured", costUsd: 3 },
  ]);
  expect(sources(spend, "costUsd")).toEqual({ user: 1, unmeasured: 3 });
  expect(spend.byModel.at(-1)).toMatchObject({ model: "gpt-4o", price: "bundled", costUsd: null });
  expect(describeSpend(spend)).toMatch(/gpt-4o +- +no usage/);
});

test("an input counted without its cache is kept, and a break is priced and leads to its session", async () => {
  const { runtime, get } = await insightApp({ settings: { prices } });
  const calls = [
    request(1000, {}, { cachedInputTokens: 9000 }),
    request(20_000, {}, { cachedInputTokens: 0, cacheWriteTokens: 20_000 }),
  ];
  await runtime.send([
    ...inSession("s", calls, { model: "m", service: "chat" }),
    ...inSession("t", calls, { model: "x", service: "chat" }),
  ]);
  await checkReasoningHistory(runtime);
  const spend: Spend = await get("spend?model=m");
  expect(spend).toMatchObject({ tokens: 30_000, cacheHitRate: 0.3, callsWithExcessCache: 1 });
  expect(describeSpend(spend)).toContain("more cached tokens than input tokens");
  const lost = { lostTokens: 10_000, lostUsd: expect.closeTo(0.19) };
  expect((await get("cache")).cache).toMatchObject([
    { model: "m", ...lost, causes: [{ ...lost, share: 1, latest: { sessionId: "s", eventId: "e1" } }] },
    { model: "x", lostTokens: 10_000, lostUsd: null },
  ]);
  expect((await get("cache/breaks?eventId=e1")).breaks).toMatchObject([lost, { lostUsd: null }]);
  expect((await get("sessions?model=m")).sessions).toMatchObject([{ id: "s", calls: 0, modelCalls: 2 }]);
  expect((await get("sessions?tool=grep")).sessions).toEqual([]);
  expect(await get("status")).toMatchObject({ services: ["chat"], models: ["m", "x"] });
});
