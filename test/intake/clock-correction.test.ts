import { expect, test } from "vitest";
import { Evaluator } from "../../src/alerts/evaluator.ts";
import { HOUR_MS, iso, MINUTE_MS, SECOND_MS } from "../../src/shared/time.ts";
import { START, testApp } from "../support/runtime.ts";

async function service(options: Parameters<typeof testApp>[0] = {}) {
  const { app, runtime } = await testApp(options);
  return {
    runtime,
    async post(payload: object[], { headers = {}, query = "" } = {}) {
      const answer = (await app.inject({ method: "POST", url: `/v1/events${query}`, payload, headers })).json();
      return (answer.warnings ?? []).map(({ reason }) => reason).join("\n");
    },
    get: async (path: string) => (await app.inject(`/api/v1/${path}`)).json(),
    metrics: async () => (await app.inject("/metrics")).body,
    /** Each service's calls by the minute that they are stored in, counted from the start. */
    async stored() {
      const rows = await runtime.store.db.tuples<[string, number, number]>(
        `SELECT service, toUnixTimestamp(toStartOfMinute(time)) AS minute, count() FROM tool_calls FINAL
        GROUP BY ALL ORDER BY service, minute`,
      );
      return rows.map(([name, minute, calls]) => `${name} ${(minute * SECOND_MS - START) / MINUTE_MS}: ${calls}`);
    },
  };
}

const failing = (service: string, time: number) =>
  Array.from({ length: 10 }, (_, n) => ({
    ...{ service, time: iso(time), sessionId: `${service}-${time}-${n}`, id: "c1", tool: "edit" },
    ...{ status: "error", error: { message: "TypeError: x is not a function" } },
  }));

test("wrong clocks are corrected, reported and alerted on, and a resend counts once, after a restart too", async () => {
  const first = await service({ now: START + SECOND_MS });
  const ahead = [...failing("ahead", START + 10 * MINUTE_MS), ...failing("ahead", START - SECOND_MS).slice(0, 1)];
  expect(await first.post(ahead)).toContain("clock is about 10 min ahead");
  const stated = failing("stated", START - 8 * HOUR_MS);
  const headers = { "x-toolnines-sent-at": iso(START - 8 * HOUR_MS) };
  expect(await first.post(stated, { headers })).toContain("8 h behind");
  expect(await first.post(failing("history", START - 8 * HOUR_MS), { headers, query: "?import=backfill" })).toBe("");
  const slow = [0, 10, 20].map((seconds) => failing("slow", START - 8 * HOUR_MS + seconds * SECOND_MS));
  for (const [index, batch] of slow.entries()) {
    expect(await first.post(batch)).toContain(index < 2 ? "over an hour old" : "8 h behind");
    first.runtime.time.now += 10 * SECOND_MS;
  }
  await first.post(slow[1]);
  const stored = ["ahead -1: 1", "ahead 0: 10", "history -480: 10", "slow -480: 20", "slow 0: 10", "stated 0: 10"];
  expect(await first.stored()).toEqual(stored);

  await new Evaluator(first.runtime).evaluate(first.runtime.time.now);
  const { alerts } = await first.get("alerts?state=open&kind=unknown_error_rate");
  expect(alerts.map(({ service }) => service).sort()).toEqual(["ahead", "slow", "stated"]);
  expect(await first.metrics()).toContain('toolnines_clock_skew_seconds{service="slow",environment="default"} -28800');
  expect((await first.get("intake-warnings")).intakeWarnings).toHaveLength(3);
  await first.runtime.close();

  // By now the events that were ahead look as if they were on time.
  const second = await service({ now: START + 10 * MINUTE_MS + SECOND_MS, folder: first.runtime.folder });
  for (const batch of [ahead, stated, ...slow]) expect(await second.post(batch)).toBe("");
  expect(await second.stored()).toEqual(stored);
  second.runtime.time.now += HOUR_MS;
  expect((await second.get("intake-warnings")).intakeWarnings).toEqual([]);
});

test("names that are counted as (other) are reported to the sender, in the metrics and for the page", async () => {
  const { post, get, metrics, runtime } = await service({ settings: { distinctNames: { model: 2 } } });
  const on = (...models: string[]) => models.map((model) => ({ tool: "grep", status: "ok", model }));
  expect(await post(on("a", "b"))).toBe("");
  expect(await post(on("a", "c", "d"))).toContain("raise distinctNames.model");
  expect(await post(on("b"))).toBe("");
  expect(await metrics()).toContain('toolnines_folded_names_total{field="model"} 2');
  await runtime.intake.exchangeWarnings();
  expect((await get("intake-warnings")).intakeWarnings).toMatchObject([{ kind: "folded_names", field: "model" }]);
});
