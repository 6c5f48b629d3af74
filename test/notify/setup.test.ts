import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { gitHubStandIn } from "../support/github.ts";
import { scratchFolder } from "../support/runtime.ts";
import { slackStandIn } from "../support/slack.ts";
import { standIn } from "../support/stand-in.ts";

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
