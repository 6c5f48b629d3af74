import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { destinationsFor } from "../../src/model/route.ts";
import { routesOf } from "../../src/notify/destinations.ts";
import { setupProblems } from "../../src/notify/setup-problems.ts";
import { runCli } from "../support/cli.ts";
import { gitHubStandIn } from "../support/github.ts";
import { anAlert } from "../support/outbound.ts";
import { scratchFolder, testConfig } from "../support/runtime.ts";
import { slackStandIn } from "../support/slack.ts";
import { standIn } from "../support/stand-in.ts";

test("the first route with destinations decides, unless it says to continue", () => {
  const routes = routesOf(
    testConfig({
      notify: {
        routes: [
          { match: { service: "evals" }, repository: "acme/evals" },
          { match: { model: ["gpt-*", "o3"], severity: "warning" }, to: "pagerduty", continue: true },
          { match: { tool: "grep" }, to: ["webhook"] },
        ],
      },
    }).notify,
  );
  const told = (fields: object) => [...destinationsFor(routes, anAlert(fields))];
  expect(told({ service: "evals" })).toEqual(["webhook"]);
  expect(told({ model: "gpt-5.5" })).toEqual(["pagerduty", "webhook"]);
  expect(told({ tool: null })).toEqual(["slack", "slack-webhook", "alertmanager", "webhook"]);
  expect(told({ tool: null, severity: "critical" })).toContain("pagerduty");
});

test("what is half set up is named", () => {
  const errors = (settings: object) => setupProblems(testConfig(settings)).map(({ error }) => error);
  expect(errors({})).toEqual([]);
  expect(errors({ notify: { slack: { token: "t" } }, repair: { github: { repo: "a/b" } } })).toEqual([
    "there is a token but no channel",
    "there is a repository but no token",
  ]);
  expect(errors({ notify: { routes: [{ to: "pagerduty" }] } })).toEqual(["a route names it, but it is not set up"]);
});

test("`notify test` tries every destination, says what is wrong, and shows no secret", async () => {
  const [slack, github] = [await slackStandIn(), await gitHubStandIn()];
  const pagerDuty = await standIn(() => ({ status: 400, body: { message: "Invalid routing key" } }));
  const file = join(scratchFolder(), "toolnines.yaml");
  const notify = {
    destinations: {
      lost: { type: "slack", channel: "C9" },
      hook: { type: "webhook", url: pagerDuty.url, secret: { env: "TOOLNINES_HOOK_SECRET" } },
    },
    routes: [{ to: ["lost", "hook"], repository: "acme/gone" }],
    pagerduty: { routingKey: "secret-routing-key", apiUrl: pagerDuty.url },
  };
  writeFileSync(file, JSON.stringify({ notify }));
  const { code, stdout, stderr } = await runCli(["notify", "test", "--config", file], {
    env: { ...slack.env, ...github.env },
  });
  expect(code).toBe(1);
  expect(stdout.split("\n").filter((line) => /^\S/.test(line))).toEqual([
    "ok      slack: posted to C1",
    expect.stringMatching(/^FAILED {2}pagerduty: HTTP 400 .*Invalid routing key/),
    "FAILED  lost: channel_not_found",
    "FAILED  hook: TOOLNINES_HOOK_SECRET is not set",
    "ok      github: can read the issues of acme/harness (writing was not tried)",
    expect.stringMatching(/^FAILED {2}github: HTTP 404/),
  ]);
  expect(stdout).toContain("Check that acme/gone exists");
  expect(stdout + stderr).not.toMatch(/stand-in|secret-routing-key/);
});
