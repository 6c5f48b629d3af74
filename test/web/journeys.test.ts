import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ALERT } from "../../src/model/alert.ts";
import { checkReasoningHistory } from "../../src/reasoning/history.ts";
import { DAY_MS } from "../../src/shared/time.ts";
import { simulateExchanges } from "../../src/simulate/conversations.ts";
import { put } from "../../src/store/records.ts";
import { expire } from "../../src/store/retention.ts";
import { startCli } from "../support/cli.ts";
import { START, scratchFolder, testApp } from "../support/runtime.ts";
import { browserTest, openTab } from "./browser.ts";

const ago = (minutes: number) => new Date(START - minutes * 60_000).toISOString();
const HOSTILE = '<img src=x onerror="document.title=1"> [click](javascript:alert(1)) broke';
const TOOL = "mcp/files 100%?";

/** 200 calls in the last hour, of which the 2 on model b failed as Unknown. */
const CALLS = Array.from({ length: 200 }, (_, n) => ({
  id: `c${n}`,
  time: ago(1 + n / 4),
  sessionId: `s/${n % 10}`,
  tool: TOOL,
  model: n < 100 ? "b" : "a",
  durationMs: 50,
  labels: { os: n % 4 === 0 ? "windows" : "linux" },
  ...(n < 2 ? { status: "error", error: { message: HOSTILE } } : { status: "ok" }),
}));

const alert = ALERT.schema.parse({
  id: "a1",
  incidentId: "a1",
  kind: "unknown_error_rate",
  service: "default",
  environment: "default",
  tool: TOOL,
  model: "b",
  errorClass: "Unknown",
  subject: null,
  severity: "critical",
  since: ago(42),
  firedAt: ago(30),
  updatedAt: ago(1),
  resolvedAt: null,
  resolution: null,
  backfill: false,
  title: "It fails on b",
  summary: "All on the new release.",
  evidence: { failures: 2, calls: 100, sessions: 2, baselineRate: 0.001 },
  suspects: [{ dimension: "harnessVersion", value: "1.4.2" }],
  deploy: { time: ago(45), harnessVersion: "1.4.2" },
  groups: [],
});

async function serving({ events = CALLS as unknown[], settings = {} } = {}) {
  const { app, runtime } = await testApp({ settings });
  await runtime.send(events);
  if (events.length > 0) await runtime.store.records.save(put(ALERT, alert));
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  const get = async (route: string) => (await app.inject(`/api/v1/${route}`)).json();
  return { ...(await openTab(url)), app, runtime, url, get };
}

browserTest("an empty service shows how to send an event, and says when it has arrived", async () => {
  const { page, sees, click, card, runtime, url } = await serving({ events: [] });
  await page.goto("/");
  await sees("Waiting for the first event");
  const [, target, body] = /^curl (\S+).*-d '(.*)'$/s.exec(await page.locator("pre").first().innerText()) ?? [];
  expect(target).toBe(`${url}/v1/events`);
  await fetch(target, { method: "POST", body, headers: { "content-type": "application/x-www-form-urlencoded" } });
  await runtime.store.rollups.refresh();

  // As on plain HTTP, where a page has no clipboard. Pasting shows what was copied.
  await page.evaluate("delete Navigator.prototype.clipboard");
  await click("button", "SDK");
  await sees("npm pack ./src/sdk");
  await card("The command line").getByRole("button", { name: "Copy" }).click();
  await sees("Copied");
  await page.keyboard.press("Control+k");
  await page.keyboard.press("Control+v");
  expect(await page.getByRole("combobox").inputValue()).toMatch(/^npm install && npm link/);
  await page.keyboard.press("Escape");

  await sees("Your first event has arrived");
  await click("link", "Open the overview");
  await card("Reliability by tool and model").getByRole("link", { name: "grep" }).waitFor();
});

browserTest("on-call follows a link, sees what broke, takes it on and silences it", async () => {
  const { page, sees, click, card, get } = await serving();
  await page.goto("/alerts/a1");
  for (const text of ["It fails on b", "2 of 100 calls, usually 0.1%", "42 min", "harness 1.4.2"]) await sees(text);
  await page.getByRole("figure", { name: "Share of calls that failed as Unknown" }).waitFor();

  await click("button", "Acknowledge");
  await page.getByLabel("Your name").fill("on-call");
  await page.keyboard.press("Enter");
  await card("Timeline").getByText("Acknowledged by on-call").waitFor();

  await click("button", "Acknowledge too");
  await page.getByLabel("Your name").fill("lead");
  await page.keyboard.press("Enter");
  await card("Timeline").getByText("Acknowledged by lead").waitFor();
  await card("Timeline").getByText("Acknowledged by on-call").waitFor();

  await click("button", "Silence");
  await click("button", "4 hours");
  await page.getByLabel("Reason").fill("rolling back");
  await page.getByRole("dialog").getByRole("button", { name: "Silence" }).dblclick();
  await card("Timeline").getByText("Silenced by lead: rolling back").waitFor();
  expect((await get("silences")).silences).toMatchObject([{ endsAt: ago(-240), incidentId: "a1" }]);

  await click("button", "End silence");
  await page.getByRole("button", { name: "Silence", exact: true }).waitFor();
  expect((await get("silences")).silences).toEqual([]);
  await card("Timeline").getByText("The silence was ended by lead").waitFor();
});

browserTest("the grid leads to a tool, its error and the session, and error text stays text all the way", async () => {
  const { page, sees, click, card } = await serving();
  await page.goto("/");
  const cells = card("Reliability by tool and model").getByRole("row", { name: TOOL }).locator(".nines b");
  await expect.poll(() => cells.allInnerTexts()).toEqual(["2.0", "≥ 1.4", "1.7"]);

  await page.goto("/?model=b");
  await sees("3 nines over 30 days, 100 calls");
  await page.goto("/");

  await cells.last().click();
  await sees("2 of 100 calls failed");
  expect(new URL(page.url()).search).toBe("?model=b");
  expect(await page.getByRole("heading", { level: 1 }).innerText()).toBe(TOOL);

  await card("Top error groups").getByRole("link", { name: /broke/ }).click();
  expect(await card("Sample 1 of 2").locator("pre").first().innerText()).toBe(HOSTILE);
  await click("button", "Show");
  await card("Repair brief").getByText("onerror").first().waitFor();
  expect(await page.locator("main img, main a[href^=javascript]").count()).toBe(0);

  await click("link", "s/0");
  expect(await page.locator("details[open] pre").innerText()).toBe(HOSTILE);
  expect(await page.locator("details").count()).toBe(20);
});

browserTest("a label or an MCP server narrows the figures, but hides nothing that a link is about", async () => {
  const events = [...CALLS, ...["a%2Fb", "mcp__jira__search"].map((tool) => ({ tool, status: "ok", time: ago(2) }))];
  const { page, sees, click, card, runtime } = await serving({ events });
  await page.goto("/");
  await card("Reliability by tool and model").getByRole("link", { name: "a%2Fb" }).click();
  await page.getByRole("heading", { level: 1, name: "a%2Fb" }).waitFor();
  await sees("0 of 1 call failed");

  await page.goto("/");
  await page.getByLabel("Compare").selectOption("label:os");
  await card("Side by side").getByRole("link", { name: "windows" }).click();
  await sees("1 of 50 calls failed");
  await sees("Not filtered by label");
  await click("button", "Label");
  await page.getByLabel("Name", { exact: true }).fill("os");
  await page.keyboard.press("Enter");
  await sees("0 of 2 calls failed");
  await page.getByLabel("MCP server").selectOption("jira");
  await sees("0 of 1 call failed");

  await click("link", "It fails on b");
  await card("Details").getByRole("link", { name: TOOL }).click();
  await sees("2 of 100 calls failed");
  expect(await page.locator(".callout.warn").allInnerTexts()).toEqual([]);

  runtime.time.now += 40 * DAY_MS;
  await expire(runtime.store, runtime.config.retention, runtime.time.now);
  await page.goto("/?range=all&label=os%3Dlinux");
  await sees("Left out: 202 calls");
});

browserTest("a link finds a failure late in a long session, which shows its subagent too", async () => {
  const call = (id: string, fields = {}) => ({
    id,
    sessionId: "long",
    tool: "read",
    status: "ok",
    time: ago(5),
    ...fields,
  });
  const events = [
    ...Array.from({ length: 1001 }, (_, n) => call(`c${n}`)),
    call("task", { tool: "task", time: ago(2), durationMs: 120_000, timeIsEnd: true }),
    call("inner", { tool: "grep", time: ago(3), sessionId: "explorer", parentSessionId: "long" }),
    call("bad", { tool: "edit", time: ago(2), status: "error", error: { message: "late and broken" } }),
  ];
  const { page, sees, click } = await serving({ events });
  await page.goto("/sessions/long?call=bad");
  expect(await page.locator("details[open] pre").innerText()).toBe("late and broken");
  await sees("Tool calls, with 1 subagent");
  await sees("Page 2");
  expect(await page.locator("summary .title").allInnerTexts()).toEqual(["read", "task", "grep", "edit"]);
  expect(await page.locator(".track span").nth(1).getAttribute("style")).toMatch(/left: 33\.\d+%; width: 66\./);
  await click("button", "Failed");
  await expect.poll(() => page.locator("summary .title").allInnerTexts()).toEqual(["edit"]);
});

browserTest("a session that made no tool call still shows the reasoning that it lost", async () => {
  const times = [START - 120_000, START - 60_000];
  const events = simulateExchanges({ sessionId: "talk", model: "gpt-5", times, damage: "dropped" });
  const { page, card, runtime } = await serving({ events });
  await checkReasoningHistory(runtime);
  await page.goto("/sessions");
  await page.getByRole("link", { name: "talk" }).waitFor();
  await page.goto("/reasoning");
  await page.getByRole("link", { name: "Latest step" }).click();
  await card("The step that lost reasoning").getByText("In step 1").waitFor();
  await card("Latest losses of reasoning").getByText("sent back without its reasoning").waitFor();
});

browserTest("one click marks an error as expected, which corrects the history and can be undone", async () => {
  const { page, sees, click, get } = await serving();
  await page.goto("/groups");
  await page.getByLabel("Search errors").fill("no such words");
  await sees("No error group matches");
  await page.getByLabel("Search errors").fill("BROKE");
  await click("link", /broke/);

  await click("button", "Expected: ProviderError");
  await sees("Set to ProviderError");
  expect((await get("tools?model=b")).tools[0].byClass).toEqual({ ProviderError: 2 });
  await click("button", "Undo");
  await sees("Is this expected?");
  expect((await get("tools?model=b")).tools[0].byClass).toEqual({ Unknown: 2 });
});

browserTest("with tokens it asks for one, and offers a reader no change", async () => {
  const [read, admin] = ["r", "a"].map((letter) => letter.repeat(32));
  const { page, sees, click } = await serving({ settings: { tokens: { read: [read], admin: [admin] } } });
  async function signIn(token: string) {
    await page.getByLabel("Token").fill(token);
    await click("button", "Sign in");
  }
  async function acknowledge() {
    await click("button", "Acknowledge");
    await page.getByLabel("Your name").fill("on-call");
    await page.keyboard.press("Enter");
  }
  await page.goto("/alerts/a1");
  await signIn("wrong");
  await sees("This token is not known");
  await signIn(` ${read} `);
  await sees("Your token may only read");
  await sees("It fails on b");
  const changes = page.getByRole("button", { name: /Acknowledge|Silence|Open a repair|Expected:/ });
  expect(await changes.count()).toBe(0);
  await click("link", "Error groups");
  await click("link", /broke/);
  await sees("None has been opened for this group");
  expect(await changes.count()).toBe(0);

  await page.goto("/alerts/a1");
  await click("button", "Sign out");
  await signIn(admin);
  await acknowledge();
  await sees("Acknowledged by on-call");
});

browserTest("the range, the filters and the theme outlast a reload, and the keyboard reaches a tool", async () => {
  const { page, sees, click } = await serving();
  await page.goto("/");
  await page.getByLabel("Time range").selectOption("1h");
  await page.getByLabel("Model", { exact: true }).selectOption("a");
  await click("button", "Dark theme");
  await page.reload();
  await sees("0 of 100 calls failed");
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(11, 12, 15)");

  await page.keyboard.press("Control+k");
  await page.getByRole("option", { name: TOOL }).waitFor();
  await page.keyboard.type("mcp");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { level: 1, name: TOOL }).waitFor();
  expect(new URL(page.url()).search).toBe("?range=1h&model=a");
});

browserTest("a chart reads out its steps to the arrow keys, and dragging across it narrows the range", async () => {
  const { page, sees, card } = await serving();
  await page.goto("/?range=1h");
  const chart = card("Unknown failures").getByRole("application");
  await chart.focus();
  await page.keyboard.press("ArrowRight");
  await sees("Mar 2, 09:01 – 09:02 UTC");

  const { x, y, width } = (await chart.boundingBox()) ?? { x: 0, y: 0, width: 0 };
  await page.mouse.move(x + width / 2, y + 60, { steps: 2 });
  await sees(/Mar 2, 09:2\d – /);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.75, y + 60, { steps: 2 });
  await sees(/Mar 2, 09:4\d – /);
  await page.mouse.up();
  await page.waitForURL(/\?from=2026-03-02T09%3A2\d.*&to=2026-03-02T09%3A4\d/);

  await page.goto("/?range=1h");
  await chart.hover();
  await page.mouse.down();
  await page.mouse.move(1, 1, { steps: 2 });
  await page.mouse.up();
  await page.waitForURL(/\?from=2026-03-02T09%3A00.*&to=2026-03-02T09%3A[23]\d/);
});

browserTest("it refreshes itself, says what it cannot find, and keeps its figures when the service stops", async () => {
  const { page, sees, app, runtime } = await serving();
  await page.clock.install();
  await page.goto("/alerts/gone");
  await sees("No alert has the id gone");
  await page.goto("/no/such/page");
  await sees("There is no such page");
  await page.goto("/");
  await sees("2 of 200 calls failed");

  await runtime.send([{ tool: TOOL, status: "ok" }]);
  await page.clock.fastForward(11_000);
  await sees("2 of 201 calls failed");

  const hung = page.waitForRequest("**/status");
  await page.route("**/api/**", () => undefined);
  await page.clock.fastForward(11_000);
  await hung;
  await page.clock.fastForward(16_000);
  await sees("The service is not answering");
  await page.unrouteAll();
  await page.clock.fastForward(61_000);
  await page.getByText("The service is not answering").waitFor({ state: "detached" });

  app.server.close();
  app.server.closeAllConnections();
  await page.clock.fastForward(11_000);
  await sees("The service is not answering");
  await sees("2 of 201 calls failed");
});

browserTest("replay --open shows old files in a range that fits them", async () => {
  const file = join(scratchFolder(), "events.jsonl");
  writeFileSync(
    file,
    CALLS.map((call) => JSON.stringify({ ...call, time: call.time.replace("2026", "2021") })).join("\n"),
  );
  const { url, stop } = await startCli(["replay", file, "--open"]);
  const { page, sees } = await openTab(url);
  await page.goto("/");
  for (const text of ["Replay of your files", "All data: Mar 2, 09:09 – 10:00 UTC", "2 of 200 calls failed"])
    await sees(text);
  expect(await stop()).toBe(0);
});
