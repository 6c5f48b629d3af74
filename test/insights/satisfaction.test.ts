import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { readAnswer } from "../../src/insights/satisfaction/judge.ts";
import { judgeWaiting } from "../../src/insights/satisfaction/judge-waiting.ts";
import { waitingText } from "../../src/intake/satisfaction-text.ts";
import { DAY_MS, MINUTE_MS } from "../../src/shared/time.ts";
import { runCli } from "../support/cli.ts";
import { START, testConfig } from "../support/runtime.ts";
import { inSession, insightApp, times } from "./support.ts";

/** Stands in for a hosted model: it answers with the signal that the message starts with. */
async function withJudge(settings = {}) {
  const judge = { status: 200, requests: [] as { url?: string; key?: string; model: string; text: string }[] };
  const server = createServer(async (request, response) => {
    const { model, messages } = (await json(request)) as { model: string; messages: { content: string }[] };
    const text = JSON.parse(messages[1]?.content ?? "");
    judge.requests.push({ url: request.url, key: request.headers.authorization, model, text });
    const content = JSON.stringify({ signal: text.split(" ")[0] });
    response.writeHead(judge.status).end(JSON.stringify({ choices: [{ message: { role: "assistant", content } }] }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1/`;
  const { runtime, get } = await insightApp({
    settings: { satisfaction: { url, model: "small", apiKey: "k", ...settings } },
  });
  // Without FINAL, so that replaced copies show too.
  const stored = async () => (await runtime.store.db.tuples("SELECT body FROM other_events")).join();
  return { url, judge, runtime, get, stored, run: () => judgeWaiting(runtime, runtime.time.now) };
}

const says = (text: string, more = {}) => ({ type: "user_message", text, model: "m", ...more });

test("the judge reads redacted text once, and then the text is gone, even if it is sent again", async () => {
  const { judge, runtime, get, stored, run } = await withJudge();
  const token = `ghp_${"a1B2".repeat(9)}`;
  const events = inSession("s", [
    says("approved zebra, and first", { opening: true }),
    says("moved_on zebra"),
    says(`reported_error zebra ${token}`),
    says("unrelated zebra"),
    says("nonsense zebra"),
    says("approved zebra, and scored", { satisfaction: 0.25 }),
  ]);
  await runtime.send(events);
  expect(await get("satisfaction")).toMatchObject({ judge: "small", messages: 6, waiting: 4 });
  await run();
  runtime.time.now += MINUTE_MS;
  await runtime.send(events);
  await run();

  expect(judge.requests).toHaveLength(4);
  expect(judge.requests[0]).toMatchObject({ url: "/v1/chat/completions", key: "Bearer k", model: "small" });
  expect(JSON.stringify(judge.requests)).not.toContain(token);
  expect(await stored()).not.toContain("zebra");
  const satisfaction = await get("satisfaction");
  expect(satisfaction).toMatchObject({
    messages: 6,
    waiting: 0,
    signals: { moved_on: 1, unrelated: 1, invalid_answer: 1 },
  });
  expect(satisfaction.scores.slice(0, 2)).toMatchObject([
    { model: null, source: "model-labelled", score: { value: 0.5, of: 2 } },
    { model: null, source: "harness", score: { value: 0.25, of: 1 } },
  ]);
});

test("an outage loses nothing and spends none of the cap, which holds until the next day", async () => {
  const { judge, runtime, get, stored, run } = await withJudge({ dailyCap: 3 });
  await runtime.send(
    inSession(
      "s",
      times(8, () => says("approved zebra")),
    ),
  );
  judge.status = 503;
  await expect(run()).rejects.toThrow("HTTP 503");
  judge.status = 200;
  await run();
  await run();
  expect(await get("satisfaction")).toMatchObject({ waiting: 5 });

  runtime.time.now = START + DAY_MS - MINUTE_MS;
  await run();
  runtime.time.now = START + DAY_MS + MINUTE_MS;
  await run();
  expect(await get("satisfaction?from=2026-01-01")).toMatchObject({
    messages: 8,
    waiting: 0,
    signals: { approved: 6 },
  });
  expect(await stored()).not.toContain("zebra");
});

test("files are sent to the judge only when the command is told to", async () => {
  const { url, judge } = await withJudge();
  const options = {
    env: { TOOLNINES_JUDGE_URL: url, TOOLNINES_JUDGE_MODEL: "small" },
    input: JSON.stringify([says("approved"), says("corrected")]),
  };
  expect((await runCli(["satisfaction", "-"], options)).stdout).toContain("2 messages are not judged yet");
  expect(judge.requests).toEqual([]);
  expect((await runCli(["satisfaction", "-", "--judge"], options)).stdout).toMatch(/model-labelled +50\.0%/);
});

test("with no judge, text is never stored", async () => {
  const { runtime } = await insightApp();
  await runtime.send([says("zebra")]);
  expect(await runtime.store.db.tuples("SELECT body FROM other_events")).toEqual([['{"size":5}']]);
});

test("sampling takes about its share of sessions, and half a judge's settings are refused", () => {
  const { satisfaction } = testConfig({ satisfaction: { url: "http://127.0.0.1/v1", model: "m", sampleRate: 0.2 } });
  const held = times(2000, (n) =>
    waitingText({ type: "user_message", text: "hi" }, { sessionId: `s${n}`, backfill: false }, satisfaction, String),
  );
  expect(held.filter(Boolean).length / 2000).toBeCloseTo(0.2, 1);
  expect(() => testConfig({ satisfaction: { model: "m" } })).toThrow(/both/);
});

test.each([
  ['```json\n{"signal": "corrected"}\n```', { signal: "corrected", score: 0 }],
  ['<think>{"signal":"frustrated"}? No.</think>{"signal":"approved"}', { signal: "approved", score: 1 }],
  ['{"signal":"constructor","score":9}', { signal: "invalid_answer" }],
  ["The user is happy.", { signal: "invalid_answer" }],
])("the answer %j is read as %j", (content, expected) => {
  expect(readAnswer(content)).toEqual(expected);
});
