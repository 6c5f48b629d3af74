import { describe, expect, test } from "vitest";
import type { AgentRun } from "../../src/model/repair.ts";
import { slackClient, slackFailure } from "../../src/notify/slack/api.ts";
import { slackSection } from "../../src/notify/slack/settings.ts";
import { postJson } from "../../src/outbox/http.ts";
import { toSendFailure } from "../../src/outbox/send-errors.ts";
import { cursor } from "../../src/repair/agents/cursor.ts";
import { copilot } from "../../src/repair/agents/github-agents.ts";
import { repairSettings } from "../../src/repair/settings.ts";
import { gitHub } from "../../src/repair/trackers/github.ts";
import { linear } from "../../src/repair/trackers/linear.ts";
import { MINUTE_MS } from "../../src/shared/time.ts";
import { cursorStandIn } from "../support/cursor.ts";
import { START } from "../support/example-alert.ts";
import { anIssue } from "../support/example-repair.ts";
import { forwardProxy, named } from "../support/forward-proxy.ts";
import { gitHubStandIn } from "../support/github.ts";
import { linearStandIn, refusal } from "../support/linear.ts";
import { slackStandIn } from "../support/slack.ts";
import { standIn } from "../support/stand-in.ts";

const settingsOf = (settings: object) => repairSettings.repair.parse(settings);
const failureOf = (work: Promise<unknown>) => work.then(() => expect.unreachable(), toSendFailure);
const blocked = (words: string) => ({ isRefused: false, remedy: expect.stringContaining(words) });
const paused = (pauseMs: number) => ({ isRefused: false, remedy: null, pauseMs });
const REFUSED = { isRefused: true };
const assignment = { issue: anIssue(), repository: "acme/harness", title: "", brief: "", round: 0, requestedAt: START };

describe("Cursor", () => {
  const error = (code: string, message = "") => ({ error: { code, message } });

  test.each([
    [400, error("usage_limit_exceeded"), blocked("spending limit")],
    [429, error("usage_limit_exceeded"), blocked("spending limit")],
    [400, error("invalid_model", "Not available for this repository"), blocked("cursor.model")],
    [400, { error: "Model 'gpt-0' is not available or invalid." }, blocked("cursor.model")],
    [400, error("repository_access"), blocked("access to the repository")],
    [400, error("integration_not_connected"), blocked("Connect GitHub")],
    [
      400,
      error("validation_error", "Branch 'mian' does not exist in repository acme/harness"),
      blocked("agent.branch"),
    ],
    [403, { error: "Storage mode is disabled" }, blocked("privacy settings")],
    [401, error("unauthorized"), blocked("TOOLNINES_CURSOR_API_KEY")],
    [429, error("rate_limit_exceeded", "Too many requests for this API key"), paused(MINUTE_MS)],
    [503, error("upstream_error", "The model is overloaded"), paused(0)],
    [400, error("validation_error", "prompt.text is too long"), REFUSED],
  ])("answers a launch with %i %j", async (status, body, meaning) => {
    const server = await cursorStandIn();
    server.fail(/POST/, { status, body });
    expect(await failureOf(cursor(settingsOf({ agent: server.settings })).launch(assignment))).toMatchObject(meaning);
  });

  test("starts no second agent for an issue that has moved, and one that was deleted has failed", async () => {
    const server = await cursorStandIn();
    const agent = cursor(settingsOf({ agent: server.settings }));
    const run = await agent.launch(assignment);
    await agent.launch({ ...assignment, issue: anIssue({ url: "https://github.example/2", filedUrl: anIssue().url }) });
    expect(server.agents.splice(0)).toHaveLength(1);
    expect(await agent.progress(run as AgentRun, anIssue())).toMatchObject({ state: "failed" });
  });
});

describe("GitHub", () => {
  test.each([
    [403, { message: "Repository was archived so is read-only." }, blocked("Unarchive")],
    [403, { message: "Resource protected by organization SAML enforcement." }, blocked("single sign-on")],
    [403, { message: "You have exceeded a secondary rate limit" }, paused(MINUTE_MS)],
    [422, { message: "Validation Failed", errors: [{ message: "was submitted too quickly" }] }, paused(MINUTE_MS)],
    [422, { message: "Validation Failed", errors: [{ resource: "Label", code: "invalid" }] }, blocked("github.labels")],
    [422, { message: "Validation Failed", errors: [{ resource: "Issue", field: "body" }] }, REFUSED],
  ])("answers a new issue with %i %j", async (status, body, meaning) => {
    const server = await gitHubStandIn();
    server.fail(/POST/, { status, body });
    const draft = { repairId: "g1", project: "acme/harness", title: "", body: "", isUrgent: false };
    const filing = gitHub(settingsOf({ github: server.settings }).github).file(draft, { attempts: 1 } as never);
    expect(await failureOf(filing)).toMatchObject(meaning);
  });

  test.each([
    [422, {}, blocked("Copilot's coding agent")],
    [403, {}, blocked("Copilot's coding agent")],
    [403, { "retry-after": "7" }, paused(7000)],
  ])("answers Copilot's assignment with %i %j", async (status, headers, meaning) => {
    const server = await gitHubStandIn();
    server.fail(/POST/, { status, headers });
    expect(await failureOf(copilot(settingsOf({ github: server.settings })).launch(assignment))).toMatchObject(meaning);
  });
});

describe("Linear", () => {
  const limit = (name: string, remaining: number, minutes: number) => ({
    [`x-ratelimit-${name}-remaining`]: `${remaining}`,
    [`x-ratelimit-${name}-reset`]: `${START + minutes * MINUTE_MS}`,
  });
  const limited = (headers: object) => ({
    ...refusal("RATELIMITED", "Rate limit exceeded"),
    headers: { date: new Date(START).toUTCString(), ...limit("requests", 900, 50), ...headers },
  });
  const planLimit = {
    message: "Over the free issue limit",
    extensions: { type: "usage limit exceeded", code: "INPUT_ERROR" },
  };

  test.each([
    ["the limit on requests", limited(limit("requests", 0, 20)), paused(20 * MINUTE_MS)],
    ["an endpoint's limit", limited(limit("endpoint-requests", 0, 2)), paused(2 * MINUTE_MS)],
    [
      "the limit on complexity",
      limited({ ...limit("complexity", 40, 9), "x-complexity": "300" }),
      paused(9 * MINUTE_MS),
    ],
    ["a limit that it does not name", limited({}), paused(MINUTE_MS)],
    ["the plan's limit", { status: 400, body: { errors: [planLimit] } }, blocked("its plan")],
    ["bad input", refusal("INVALID_INPUT", "The body is too long"), REFUSED],
  ])("answers with %s", async (_, fault, meaning) => {
    const server = await linearStandIn();
    server.fail(/POST/, fault);
    expect(await failureOf(linear(settingsOf({ linear: server.settings }).linear).test("ENG"))).toMatchObject(meaning);
  });
});

test.each([
  ["Client sent an HTTP request to an HTTPS server.", blocked("https://")],
  ["<title>400 The plain HTTP request was sent to HTTPS port</title>", blocked("https://")],
  ["start time must be before end time", REFUSED],
])("a destination answers 400 with %s", async (body, meaning) => {
  const server = await standIn(() => ({ status: 400, body }));
  expect(await failureOf(postJson(server.url, {}, ""))).toMatchObject(meaning);
});

test("Slack's limit on a workspace's messages holds an alert, and does not lose it", async () => {
  const server = await slackStandIn();
  server.fail(/POST/, { body: { ok: false, error: "message_limit_exceeded" } });
  const posting = slackClient(slackSection.parse(server.settings)).chat.postMessage({ channel: "C1", text: "x" });
  expect(toSendFailure(await posting.catch(slackFailure))).toMatchObject(blocked("limit on messages"));
});

test("a proxy's 403 is taken for no answer of GitHub, Linear or Cursor", async () => {
  const proxy = await forwardProxy();
  proxy.refusing.tunnels = 403;
  const apiUrl = named("https://127.0.0.1:8443");
  const settings = settingsOf({
    github: { token: "t", apiUrl },
    linear: { apiKey: "k", apiUrl },
    agent: { cursor: { apiKey: "k", apiUrl } },
  });
  const tries = [gitHub(settings.github).test("a/b"), linear(settings.linear).test("ENG"), cursor(settings).test()];
  for (const failure of await Promise.all(tries.map(failureOf))) {
    expect(failure).toMatchObject({
      ...paused(0),
      error: expect.stringContaining(`the proxy ${proxy.origin} refused`),
    });
  }
});
