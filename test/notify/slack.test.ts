import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { checkReasoningHistory } from "../../src/reasoning/history.ts";
import { HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { simulateExchanges } from "../../src/simulate/conversations.ts";
import { anAlert } from "../support/example-alert.ts";
import { outbound } from "../support/outbound.ts";
import { START } from "../support/runtime.ts";
import { slackStandIn } from "../support/slack.ts";
import { standIn } from "../support/stand-in.ts";

async function withSlack(own = {}, notify = {}) {
  const slack = await slackStandIn();
  return { slack, ...(await outbound({ notify: { slack: { ...slack.settings, ...own }, ...notify } })) };
}

const resolved = { resolvedAt: iso(START + HOUR_MS), resolution: "The rate is back to normal." };
const press = (action_id: string) => ({
  type: "block_actions",
  user: { id: "U1", username: "on-call" },
  actions: [{ action_id, value: "a1" }],
});
const timeouts = Array.from({ length: 120 }, (_, n) => ({
  time: iso(START - n * 30_000),
  tool: "grep",
  model: "model-a",
  ...(n < 20 && n % 2 ? { status: "error", error: { class: "Timeout", message: "no answer" } } : { status: "ok" }),
}));

test("an incident is one message, edited as it changes, with its updates in the thread, across restarts", async () => {
  const { slack, raise, pass, restart } = await withSlack();
  const alert = anAlert({ groups: [{ id: "g1", tool: "grep", title: "no answer in <n> s", count: 70 }] });
  await raise(alert, anAlert({ id: "old", backfill: true }));
  await pass();
  expect(slack.messages).toMatchObject([{ text: `🟠 ${alert.title}` }]);
  expect(JSON.stringify(slack.messages)).toMatch(
    /74 of 1,213 calls.*no answer in &lt;n&gt; s.*nines.example\/alerts\/a1/,
  );

  const second = anAlert({ id: "a2", incidentId: "a1", kind: "latency_rise", title: "grep is slow" }, START + 1000);
  const escalated = { ...alert, severity: "critical", title: "grep times out: 30%" } as const;
  for (const [alerts, waitMs] of [
    [[second], 0],
    [[{ ...alert, title: "grep times out: 9%" }], MINUTE_MS],
    [[escalated], 0],
    [[], 4 * HOUR_MS],
    [[{ ...escalated, ...resolved }], 0],
    [[{ ...second, ...resolved }], 0],
  ] as const) {
    restart();
    await raise(...alerts);
    await pass(waitMs);
  }
  expect(slack.threads()).toMatchObject([{ text: "✅ Resolved: grep times out: 30%", edits: 6 }]);
  expect(slack.replies()).toEqual([
    "The same problem also shows as: grep is slow",
    expect.stringContaining("Now critical"),
    expect.stringContaining("Still firing, and not acknowledged"),
    "✅ Resolved. The rate is back to normal.",
  ]);
  expect(slack.messages.map(({ reply_broadcast }) => Boolean(reply_broadcast))).toEqual([
    false,
    false,
    true,
    true,
    false,
  ]);
});

test("the picture follows the alert once Slack has processed it, and one that fails holds nothing back", async () => {
  const { slack, runtime, raise, pass, get } = await withSlack();
  await runtime.send(timeouts);
  await raise(anAlert());
  await pass();
  expect(JSON.stringify(slack.messages[0]?.blocks)).toMatch(/▁+█.*peak 50.0%, usually 0.8%/);
  await pass(2000);
  expect(slack.messages[0]?.blocks).toContainEqual(
    expect.objectContaining({ type: "image", slack_file: { id: "F1" } }),
  );
  expect([...slack.files.values()].map(({ bytes }) => bytes?.includes("PNG"))).toEqual([true]);

  slack.state.scopes = ["chat:write"];
  await raise(anAlert({ id: "a2" }));
  await pass();
  expect(slack.threads()).toHaveLength(2);
  expect((await get("deliveries")).failing).toEqual([]);
});

test("lost reasoning is charted too", async () => {
  const { slack, runtime, raise, pass } = await withSlack();
  const session = (minutesAgo: number, damage?: "dropped") => {
    const times = [0, 1, 2].map((step) => START - minutesAgo * MINUTE_MS + step * 1000);
    return simulateExchanges({ sessionId: `s${minutesAgo}`, model: "gpt-5.2", times, damage });
  };
  await runtime.send([...session(6), ...session(2, "dropped")]);
  await checkReasoningHistory(runtime);
  await raise(anAlert({ kind: "reasoning_dropped", tool: null, model: "gpt-5.2", errorClass: null }));
  await pass();
  expect(JSON.stringify(slack.messages[0]?.blocks)).toMatch(/`▁ █`.*peak 100%/);
});

test("a post whose answer was lost is found again, and not repeated", async () => {
  const { slack, raise, pass, restart } = await withSlack();
  slack.fail(/postMessage/, { status: 502, afterWrite: true });
  // Later messages push it off the first page of the channel's history.
  await raise(anAlert({ severity: "critical" }));
  await pass();
  await raise(anAlert({ id: "a2" }), anAlert({ id: "a3" }));
  await pass();
  restart();
  await pass(2000);
  slack.fail(/postMessage/, { status: 502, afterWrite: true });
  await raise(anAlert(resolved));
  await pass();
  await pass(2000);
  expect(slack.threads()).toHaveLength(3);
  expect(slack.messages.filter(({ thread_ts }) => thread_ts)).toMatchObject([{ thread_ts: slack.messages[0]?.ts }]);
});

test("two evaluators that overlap make one thread", async () => {
  const { slack, raise, pass, turn, newJobs } = await withSlack();
  await raise(anAlert(), anAlert({ id: "a2" }));
  const evaluators = [newJobs(), newJobs()];
  for (let round = 0; round < 3; round++) await Promise.all(evaluators.map(turn));
  await pass();
  expect(slack.messages).toHaveLength(2);
});

test("Retry-After pauses the whole destination", async () => {
  const { slack, raise, pass } = await withSlack();
  slack.fail(/postMessage/, { status: 429, headers: { "retry-after": "30" } });
  await raise(anAlert(), anAlert({ id: "a2" }));
  await pass();
  await pass(29_000);
  expect(slack.requests).toHaveLength(1);
  await pass(1000);
  expect(slack.threads()).toHaveLength(2);
});

test("a bad token shows with its remedy, holds up no other destination, and loses nothing", async () => {
  const hook = await standIn();
  const { slack, raise, pass, get, restart, app } = await withSlack({ webhookUrl: hook.url });
  slack.state.token = "another";
  await raise(anAlert());
  await pass();
  await pass();
  expect(hook.requests).toHaveLength(1);
  expect((await get("deliveries")).failing).toMatchObject([
    { destination: "slack", error: "invalid_auth", mend: expect.stringContaining("TOOLNINES_SLACK_TOKEN") },
  ]);
  expect((await app.inject("/metrics")).body).toMatch(
    /toolnines_destination_failing\{destination="slack",mend="Set TOOLNINES_SLACK_TOKEN.*\} 1/,
  );

  slack.state.token = slack.settings.token;
  restart();
  await pass();
  expect(slack.threads()).toHaveLength(1);
  expect((await get("deliveries")).failing).toEqual([]);
  await pass();
  expect((await app.inject("/metrics")).body).not.toContain("toolnines_destination_failing{");
});

test("a notification that could not be delivered for a day is given up", async () => {
  const { slack, raise, pass, get } = await withSlack();
  slack.fail(/postMessage/, { status: 503 });
  await raise(anAlert());
  await pass();
  await pass(25 * HOUR_MS);
  expect(slack.messages).toEqual([]);
  expect((await get("deliveries?subject=a1")).deliveries).toMatchObject([
    { state: "failed", error: expect.stringContaining("503") },
  ]);
});

test("routes choose the channel", async () => {
  const routes = [
    { match: { environment: "staging" }, to: [] },
    { match: { tool: "mcp__*" }, to: "mcp" },
  ];
  const { slack, raise, pass } = await withSlack(
    {},
    { destinations: { mcp: { type: "slack", channel: "C2" } }, routes },
  );
  await raise(
    anAlert({ title: "one" }),
    anAlert({ id: "a2", tool: "mcp__jira", title: "two" }),
    anAlert({ id: "a3", environment: "staging" }),
  );
  await pass();
  expect(slack.messages).toMatchObject([
    { channel: "C1", text: "🟠 one" },
    { channel: "C2", text: "🟠 two" },
  ]);
});

test("signed buttons acknowledge, silence and open a repair, and others are refused", async () => {
  const { slack, app, time, raise, pass, get } = await withSlack({ signingSecret: "shared" });
  function send(action: string, { secret = "shared", at = time.now } = {}) {
    const body = `${new URLSearchParams({ payload: JSON.stringify(press(action)) })}`;
    const timestamp = `${Math.floor(at / 1000)}`;
    const signature = `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex")}`;
    const headers = {
      "content-type": "application/x-www-form-urlencoded",
      "x-slack-request-timestamp": timestamp,
      "x-slack-signature": signature,
    };
    return app.inject({ method: "POST", url: "/webhooks/slack", headers, body });
  }
  const buttons = () => slack.messages[0]?.blocks.at(-1)?.elements?.map(({ action_id }) => action_id);
  await raise(anAlert({ severity: "critical" }));
  await pass();
  expect((await send("silence", { secret: "guess" })).statusCode).toBe(401);
  expect((await send("silence", { at: time.now - 6 * MINUTE_MS })).statusCode).toBe(401);
  await pass();
  expect(buttons()).toEqual(["acknowledge", "silence", "repair"]);

  for (const action of ["acknowledge", "silence", "repair"]) expect((await send(action)).statusCode).toBe(200);
  // On a slow machine, the answer can come before the work is done.
  await expect.poll(() => pass().then(async () => (await get("repairs?alertId=a1")).repairs)).toHaveLength(1);
  expect(JSON.stringify(slack.messages[0])).toContain("silenced by `on-call` until 2026-03-02 14:00 UTC");
  expect(JSON.stringify(slack.messages[0]?.blocks.at(-1))).toMatch(/nines.example\/repairs\/\w+\|Repair>/);
  expect((await get("repairs?alertId=a1")).repairs).toMatchObject([
    { origin: "request", tool: "grep", errorClass: "Timeout" },
  ]);
  await raise(anAlert({ id: "a2" }));
  await pass();
  expect(slack.threads()).toHaveLength(1);
  await pass(5 * HOUR_MS);
  expect(slack.threads()).toHaveLength(2);
  expect(slack.replies()).toEqual(["🔧 A repair was opened on request.", "👀 Acknowledged by on-call."]);
});
