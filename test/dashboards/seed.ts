import { expect } from "vitest";
import { ALERT, alertSchema } from "../../src/model/alert.ts";
import { DELIVERY, newDelivery } from "../../src/model/delivery.ts";
import { checkReasoningHistory } from "../../src/reasoning/history.ts";
import { ninesOf } from "../../src/shared/nines.ts";
import { iso } from "../../src/shared/time.ts";
import { simulateExchanges } from "../../src/simulate/conversations.ts";
import { put } from "../../src/store/records.ts";
import { call, timedOut } from "../support/calls.ts";
import { START, type testRuntime } from "../support/runtime.ts";

export const SETTINGS = { prices: { "gpt-5.5": { input: 2, cachedInput: 1, output: 10 } } };

/** A name that would break out of a query, if it went in as it is. */
export const ODD_TOOL = "x\\' OR 1=1 --";

const many = (count: number, name: string, more: object) =>
  Array.from({ length: count }, (_, n) => call(`${name}${n}`, { harnessVersion: "1", durationMs: 200, ...more }));
const bug = { status: "error", error: { type: "TypeError", message: "Invalid array length" } };
const usage = { inputTokens: 1e6, cachedInputTokens: 400_000, outputTokens: 100_000 };

function turn(sessionId: string, more: object) {
  const exchanges = simulateExchanges({ sessionId, model: "gpt-5.5", times: [START, START + 1, START + 2], ...more });
  return exchanges.map((exchange) => ({ ...exchange, service: "reasoning" }));
}

export async function seed(runtime: Awaited<ReturnType<typeof testRuntime>>) {
  const events = [
    ...many(988, "ok", { model: "a" }),
    ...many(2, "bug", { model: "a", ...bug }),
    ...many(7, "slow", { model: "a", ...timedOut }),
    ...many(3, "hidden", { model: "a", hiddenError: timedOut.error }),
    ...many(200, "clean", { model: "b" }),
    ...many(30, "odd", { model: "b", tool: ODD_TOOL }),
    ...["gpt-5.5", "unpriced"].map((model) => ({
      type: "model_call",
      id: model,
      sessionId: model,
      time: iso(START),
      model,
      usage,
    })),
    { type: "deploy", id: "d", sessionId: "d", time: iso(START), harnessVersion: "<b>2" },
    ...turn("kept", { cacheBreak: "system_changed" }),
    ...turn("lost", { damage: "dropped" }),
  ];
  await runtime.send(events);
  await runtime.send(events.slice(0, 500));
  await checkReasoningHistory(runtime);

  const alert = alertSchema.parse({
    ...{ id: "1", incidentId: "1", kind: "seeded", severity: "critical", service: "default", environment: "default" },
    ...{ tool: "grep", model: null, errorClass: null, subject: null, title: "", summary: "", deploy: null },
    ...{ since: iso(START), firedAt: iso(START), updatedAt: iso(START), resolvedAt: null, resolution: null },
    ...{
      evidence: { failures: 0, calls: 0, sessions: 0, baselineRate: null },
      suspects: [],
      groups: [],
      backfill: false,
    },
  });
  const delivery = newDelivery({ destination: "slack", subject: "1", reason: "opened", sequence: 1 }, START);
  await runtime.store.records.save(
    put(ALERT, alert),
    put(ALERT, { ...alert, id: "2", resolvedAt: iso(START) }),
    put(DELIVERY, delivery),
  );
}

const near = (value: number) => expect.closeTo(value, 1);
const exactly = (value: number) => expect.closeTo(value, 6);
const between = (low: number, high: number) => expect.toSatisfy((value: number) => value >= low && value <= high);
const health = (calls: number, failed: number, unknown: number, hidden = 0) => ({
  Calls: exactly(calls),
  "Success rate": exactly(1 - failed / calls),
  "Unknown failures": exactly(unknown),
  "Hidden failures": exactly(hidden),
  Nines: expect.closeTo(ninesOf(unknown, calls).nines, 2),
});
const one = (name: string, value: unknown) => ({ [name]: { "": { [name]: value } } });
const each = (name: string, values: Record<string, unknown>) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, { [name]: value }]));
const perMinute = (count: number) => exactly(count / 60);

/** The service to choose for each panel, where it is not `default`. */
export const serviceFor = (title: string) => (/Reasoning|Cache breaks/.test(title) ? "reasoning" : "default");

/**
 * What each panel shows for the seeded hour, on either source: by title, row and column. The tool is `grep` where
 * there is a choice.
 */
export function expectedPanels(board: string): Record<string, object> {
  const [total, onB] = ["tool", "releases"].includes(board) ? [1200, 200] : [1230, 230];
  const all = health(total, 12, 2, 3);
  return {
    ...one("Nines", all.Nines),
    ...one("Success rate", all["Success rate"]),
    ...one("Calls", all.Calls),
    ...one("Open alerts", 1),
    "Tools by model": {
      "grep a": health(1000, 12, 2, 3),
      "grep b": health(200, 0, 0),
      [`${ODD_TOOL} b`]: health(30, 0, 0),
    },
    "Success rate, by model": each("Success rate", { a: exactly(0.988), b: exactly(1) }),
    "Failures a minute, by class": each("Failures a minute", { Timeout: perMinute(10), Unknown: perMinute(2) }),
    "Calls a minute, by model": each("Calls a minute", { a: perMinute(1000), b: perMinute(onB) }),
    "What is alerting": each("Open alerts", { "critical seeded grep": 1 }),
    Latency: { "": { Median: near(0.2), "95th percentile": between(0.18, 0.3) } },
    "Models side by side": {
      a: { ...health(1000, 12, 2, 3), "95th percentile": between(0.18, 0.3) },
      b: { ...health(200, 0, 0), "95th percentile": between(0.18, 0.3) },
    },
    "Harness versions": { 1: all },
    ...one("Harms found", 0),
    "Releases to roll back": {},
    "Calls a minute, by version": each("Calls a minute", { 1: perMinute(total) }),
    "Success rate, by version": each("Success rate", { 1: all["Success rate"] }),
    "Tools by version": { "grep 1": { ...all, Median: near(0.2) } },
    "Top error groups": {
      "grep no answer": { Calls: 10, "Hidden failures": 3 },
      "grep TypeError: Invalid array length": { Calls: 2, "Hidden failures": 0 },
    },

    ...one("Reasoning preserved", exactly(0.5)),
    ...one("Input from cache", exactly(0.4)),
    ...one("Cost", exactly(2.6)),
    ...one("Calls with no price", exactly(1)),
    "Reasoning preserved, by model": each("Reasoning preserved", { "gpt-5.5": exactly(0.5) }),
    "Reasoning by model": {
      "gpt-5.5": { "Requests that owed reasoning": exactly(4), "Reasoning preserved": exactly(0.5) },
    },
    "Input from cache, by model": each("Input from cache", { "gpt-5.5": exactly(0.4), unpriced: exactly(0.4) }),
    // Two calls missed a prompt of a little over 5,000 tokens.
    "Cache breaks by cause": each("Tokens lost", { system_changed: between(10_000, 12_000) }),
    "Cost an hour, by model": each("Cost an hour", { "gpt-5.5": exactly(2.6) }),
    "Spend by model": Object.fromEntries(
      Object.entries({
        "gpt-5.5": { Cost: exactly(2.6), "Calls with no price": 0 },
        unpriced: { "Calls with no price": exactly(1) },
      }).map(([model, price]) => [
        model,
        { "Input tokens": exactly(1e6), "Input from cache": exactly(0.4), "Output tokens": exactly(1e5), ...price },
      ]),
    ),
  };
}
