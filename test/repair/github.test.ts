import { createHmac, generateKeyPairSync } from "node:crypto";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ISSUE, REPAIR } from "../../src/model/repair.ts";
import * as briefs from "../../src/repair/brief/brief.ts";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { remove } from "../../src/store/records.ts";
import { editCalls, raiseBug } from "../support/bugs.ts";
import { cursorStandIn } from "../support/cursor.ts";
import { anAlert } from "../support/example-alert.ts";
import { type GitHubIssue, gitHubStandIn } from "../support/github.ts";
import { outbound } from "../support/outbound.ts";

// A brief's queries cost more than all else here, so the tests that do not read it share the first that is built.
const { buildBrief } = briefs;
let firstBrief: ReturnType<typeof buildBrief> | undefined;
beforeEach(() => {
  vi.spyOn(briefs, "buildBrief").mockImplementation((...request) => (firstBrief ??= buildBrief(...request)));
});
afterEach(() => vi.mocked(briefs.buildBrief).mockRestore());

async function withGitHub(repair = {}, own = {}, notify = {}) {
  const github = await gitHubStandIn(() => service.time.now);
  const service = await outbound({ notify, repair: { github: { ...github.settings, ...own }, ...repair } });
  const tools = () => github.issues.map(({ title }) => title.split(":")[0]);
  return { github, tools, ...service };
}

test("a create whose answer was lost is found without its label, past a page of other issues", async () => {
  const service = await withGitHub();
  const { github, pass, restart, get } = service;
  github.state.mayPush = false;
  github.fail(/POST .*issues$/, { status: 502, afterWrite: true });
  const id = await raiseBug(service);
  await pass();
  for (let n = 0; n < 120; n++) github.add({ body: github.issues[0]?.body, pull_request: {} });
  restart();
  await pass(2000);
  expect(github.count(/POST/)).toBe(1);
  expect((await get(`repairs/${id}`)).issue).toMatchObject({ key: "acme/harness#1" });
});

test("two evaluators make one issue, and so does a store that was lost", async () => {
  const service = await withGitHub();
  const { github, pass, turn, newJobs, runtime, get } = service;
  const id = await raiseBug(service);
  const evaluators = [newJobs(), newJobs()];
  for (let round = 0; round < 3; round++) await Promise.all(evaluators.map(turn));
  await pass();
  await runtime.store.records.save(remove(REPAIR, id), remove(ISSUE, id));
  await pass(MINUTE_MS);
  expect(github.issues).toHaveLength(1);
  expect((await get(`repairs/${id}`)).issue).toMatchObject({ key: "acme/harness#1" });
});

test("a later update is a comment, the brief is kept current around what people add, and not planned is final", async () => {
  vi.mocked(briefs.buildBrief).mockImplementation(buildBrief);
  const service = await withGitHub({}, { webhookSecret: "shared" });
  const { github, app, pass, get, time, post } = service;
  const groupId = await raiseBug(service);
  await pass();
  Object.assign(github.issues[0] ?? {}, { body: `${github.issues[0]?.body}\nA note of ours.` });
  github.fail(/POST .*comments/, { status: 502, afterWrite: true });
  time.now += HOUR_MS;
  await raiseBug(service, {}, { id: "again" });
  await pass();
  await pass(2000);
  expect(github.comments(1)).toEqual(["It alerted again at 2026-03-02 11:00 UTC."]);
  expect(github.issues[0]?.body).toMatch(/120 of 600 calls.*\nA note of ours\.$/s);
  expect((await post(`repairs/${groupId}/close`, { as: "fixed" })).statusCode).toBe(409);

  github.close(1, "not_planned");
  const callWebhook = (secret: string) => {
    const headers = { "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update("{}").digest("hex")}` };
    return app.inject({ method: "POST", url: "/webhooks/github", body: "{}", headers });
  };
  expect([(await callWebhook("guess")).statusCode, (await callWebhook("shared")).statusCode]).toEqual([401, 200]);
  await pass();
  expect((await get(`repairs/${groupId}`)).state).toBe("declined");
  time.now += DAY_MS;
  await raiseBug(service, { harnessVersion: "2.0.0" }, { id: "once more" });
  await post("repairs", { groupId });
  await pass();
  expect(github.issues).toMatchObject([{ state: "closed", comments: [{}] }]);
});

test("the daily cap takes the most harmful first, a request goes past it, and a route names the repository", async () => {
  const service = await withGitHub(
    { dailyCap: 1 },
    {},
    { routes: [{ match: { tool: "small" }, repository: "acme/evals" }] },
  );
  const { github, tools, pass, post } = service;
  const groupId = await raiseBug(service, { tool: "small", every: 100 });
  await raiseBug(service, { tool: "medium", every: 20 });
  await raiseBug(service, { tool: "large", every: 5 });
  await raiseBug(service, { tool: "imported" }, { backfill: true });
  await service.raise(anAlert());
  await pass();
  expect(tools()).toEqual(["large"]);
  await post("repairs", { groupId });
  await pass();
  await pass(DAY_MS);
  expect(tools()).toEqual(["large", "small", "medium"]);
  expect(github.issues.map(({ repository }) => repository)).toEqual(["acme/harness", "acme/evals", "acme/harness"]);
  expect((await service.get("repairs")).repairs).toHaveLength(3);
});

test("an App files the issue once the rate limit has passed", async () => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const oneLine = `${privateKey.export({ type: "pkcs1", format: "pem" })}`.replaceAll("\n", "\\n");
  const service = await withGitHub({}, { token: undefined, appId: 1, privateKey: oneLine });
  const { github, pass } = service;
  github.state.appKey = publicKey;
  const headers = { date: new Date(1000_000).toUTCString(), "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1600" };
  github.fail(/POST .*issues$/, { status: 403, headers });
  await raiseBug(service);
  await pass();
  await pass(9 * MINUTE_MS);
  expect(github.issues).toEqual([]);
  await pass(MINUTE_MS);
  expect(github.issues).toHaveLength(1);
});

test("a group that turns out to be expected is no longer a bug to verify", async () => {
  const service = await withGitHub();
  const { github, app, pass, get } = service;
  const id = await raiseBug(service);
  await pass();
  await app.inject({ method: "PUT", url: `/api/v1/groups/${id}/class`, body: { errorClass: "InvalidArguments" } });
  await pass(HOUR_MS);
  expect((await get(`repairs/${id}`)).state).toBe("declined");
  expect(github.comments(1)).toEqual([expect.stringContaining("now classed as InvalidArguments")]);
  github.close(1);
  await pass(HOUR_MS);
  expect((await get(`repairs/${id}`)).state).toBe("declined");
});

test("no more agents run than the cap allows, and one that never ends gives up its place", async () => {
  const cursor = await cursorStandIn();
  const service = await withGitHub({ agent: { ...cursor.settings, maxRunning: 1 } });
  await raiseBug(service, { tool: "large" });
  await service.pass();
  await raiseBug(service, { tool: "small", every: 20 });
  await service.pass();
  expect(cursor.agents).toMatchObject([{ repos: [{ url: `${service.github.url}/acme/harness` }] }]);
  await service.pass(4 * HOUR_MS);
  expect(cursor.agents).toHaveLength(2);
  expect(service.github.comments(1)?.at(-1)).toContain("has opened no pull request in time");
});

test("a repository that Cursor may not use blocks its launch, which gives up its place and gets it back in turn", async () => {
  const cursor = await cursorStandIn();
  const routes = [{ match: { tool: "small" }, repository: "acme/evals" }];
  const service = await withGitHub({ agent: { ...cursor.settings, maxRunning: 1 } }, {}, { routes });
  const { pass, get } = service;
  const repositories = () => cursor.agents.map(({ repos }) => repos[0]?.url.split("/").at(-1));
  cursor.fail(/POST/, { status: 400, body: { error: { code: "repository_access", message: "No access" } } });
  const id = await raiseBug(service, { tool: "large" });
  await pass();
  await raiseBug(service, { tool: "small", every: 20 });
  await pass();
  const { undelivered } = await get(`repairs/${id}`);
  expect(undelivered).toMatchObject({ reason: "launch", state: "blocked", mend: expect.stringContaining("access") });
  await pass(5 * MINUTE_MS);
  expect(repositories()).toEqual(["evals"]);
  cursor.finish(0, "https://github.example/acme/evals/pull/3");
  await pass(MINUTE_MS);
  expect(repositories()).toEqual(["evals", "harness"]);
});

test("an issue that is transferred and closed there has its fix verified, and stays the only one", async () => {
  const service = await withGitHub();
  const { github, pass, get, runtime, time } = service;
  const id = await raiseBug(service);
  await pass();
  const moved = github.transfer(github.issues[0] as GitHubIssue, "acme/evals");
  github.close(moved.number);
  await pass(2 * MINUTE_MS);
  await runtime.send(editCalls(time.now + HOUR_MS, { harnessVersion: "1.4.3", isFixed: true }));
  await pass(HOUR_MS);
  expect(await get(`repairs/${id}`)).toMatchObject({ state: "verified", issue: { key: "acme/evals#2" } });
  expect(github.comments(moved.number)).toEqual([expect.stringContaining("Verified")]);
  expect([github.count(/POST .*issues$/), (await get("deliveries")).failing]).toEqual([1, []]);
});

test.each([
  ["copilot", { assignees: [{ login: "Copilot" }] }, /DELETE .*assignees/],
  ["claude", { labels: ["toolnines", "claude"] }, /DELETE .*labels\/claude/],
])(
  "%s is handed the issue, its pull request is linked, and it is handed it anew when the fix fails",
  async (provider, marked, undo) => {
    const service = await withGitHub({ agent: { provider } });
    const { github, pass, get, time, runtime } = service;
    const id = await raiseBug(service);
    await pass();
    expect(github.issues).toMatchObject([marked]);
    const issue = { html_url: "https://github.example/acme/harness/pull/2", title: "[WIP] Fix", pull_request: {} };
    const foreign = { ...issue, html_url: "https://github.example/other/fork/pull/1", title: "Mine" };
    for (const one of [foreign, issue]) {
      github.issues[0]?.timeline.push({ event: "cross-referenced", created_at: iso(time.now), source: { issue: one } });
    }
    await pass(MINUTE_MS);
    expect((await get(`repairs/${id}`)).agent).toMatchObject({ state: "running", pullRequestUrl: issue.html_url });
    issue.title = "Fix";
    await pass(MINUTE_MS);

    github.close(1);
    github.fail(undo, { status: 502 });
    github.fail(/POST .*(assignees|labels)$/, { status: 502, afterWrite: true });
    await runtime.send(editCalls(time.now + HOUR_MS, { harnessVersion: "1.4.3" }));
    for (const waitMs of [HOUR_MS, 2000, 4000]) await pass(waitMs);
    expect((await get(`repairs/${id}`)).history).toContainEqual(expect.objectContaining({ url: issue.html_url }));
    expect(github.issues).toMatchObject([{ ...marked, state: "open" }]);
    expect(github.issues[0]?.timeline.filter((event) => !("source" in event))).toHaveLength(2);
  },
);

test("an alert that ends under a silence gets no repair, then or later", async () => {
  const service = await withGitHub();
  const { pass, post, get, time } = service;
  const silence = { matchers: { tool: "edit_file" }, endsAt: iso(time.now + HOUR_MS), author: "me", reason: "Known" };
  await post("silences", silence);
  await raiseBug(service, {}, { resolvedAt: iso(time.now + MINUTE_MS) });
  await pass(2 * HOUR_MS);
  expect((await get("repairs")).repairs).toEqual([]);
});

test("a token that expires shows though nothing is being sent", async () => {
  const service = await withGitHub();
  const { github, pass, get } = service;
  await raiseBug(service);
  await pass();
  github.state.token = "another";
  await pass(2 * MINUTE_MS);
  expect((await get("deliveries")).failing).toMatchObject([{ mend: expect.stringContaining("GITHUB_TOKEN") }]);
  github.state.token = github.settings.token;
  await pass(HOUR_MS);
  expect((await get("deliveries")).failing).toEqual([]);
});

test("an issue that a mistyped repository blocked is filed once that is corrected", async () => {
  const service = await withGitHub({}, { repo: "acme/harnes" });
  const { github, runtime, pass, restart, get, post } = service;
  await raiseBug(service);
  const unwanted = await raiseBug(service, { tool: "other" });
  await pass();
  expect((await post(`repairs/${unwanted}/close`, { as: "declined" })).json()).toMatchObject({ state: "declined" });
  expect((await get("deliveries")).failing).toMatchObject([{ mend: expect.stringContaining("acme/harnes exists") }]);
  runtime.config.repair.github.repo = "acme/harness";
  restart();
  await pass();
  expect(github.issues).toMatchObject([{ repository: "acme/harness" }]);
  expect((await get("deliveries")).failing).toEqual([]);
});
