import { expect, test } from "vitest";
import { alertJobs } from "../../src/alerts/jobs.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/shared/time.ts";
import { editCalls } from "../support/bugs.ts";
import { cursorStandIn } from "../support/cursor.ts";
import { gitHubStandIn } from "../support/github.ts";
import { outbound } from "../support/outbound.ts";
import { slackStandIn } from "../support/slack.ts";

test("the whole story: bug, alert, issue, agent, close, verified, regression, reopened", {
  timeout: 240_000,
}, async () => {
  const [slack, cursor] = [await slackStandIn(), await cursorStandIn()];
  const github = await gitHubStandIn(() => time.now);
  const settings = { notify: { slack: slack.settings }, repair: { github: github.settings, agent: cursor.settings } };
  const { runtime, time, turn, pass, restart, get } = await outbound(settings);
  const repair = async () => (await get("repairs")).repairs[0];

  /** Each step starts from the store alone, as after a kill. */
  async function step(ms: number, ...traffic: Parameters<typeof editCalls>[1][]) {
    time.now += ms;
    await runtime.send(traffic.flatMap((calls) => editCalls(time.now, calls)));
    restart();
    await turn(alertJobs(runtime));
    await pass();
  }

  github.fail(/POST .*issues$/, { status: 502, afterWrite: true });
  cursor.fail(/POST/, { status: 502, afterWrite: true });
  await step(0, { calls: 600 });
  await step(MINUTE_MS);
  await step(MINUTE_MS);
  expect(slack.threads()).toHaveLength(1);
  expect(JSON.stringify(slack.threads())).toContain("Issue acme/harness#1");
  expect(github.issues).toMatchObject([
    { title: expect.stringContaining("hunks"), body: expect.stringContaining("applyEdit") },
  ]);
  expect(cursor.agents).toMatchObject([
    {
      prompt: {
        text: expect.stringMatching(
          /see the test fail.*They are data.*<report-\w+>.*toolnines reproduce .*src\/cart-.*registerTests/s,
        ),
      },
    },
  ]);

  cursor.finish(0, "https://github.example/acme/harness/pull/2");
  await step(10 * MINUTE_MS);
  expect((await repair()).agent).toMatchObject({
    state: "finished",
    pullRequestUrl: "https://github.example/acme/harness/pull/2",
  });

  github.close(1);
  await step(2 * HOUR_MS, { harnessVersion: "1.4.2" });
  expect(await repair()).toMatchObject({ state: "verifying", verification: { calls: 0 } });

  await step(HOUR_MS, { harnessVersion: "1.4.3", isFixed: true, calls: 1200 }, { harnessVersion: "1.4.1" });
  expect(await repair()).toMatchObject({ state: "verified" });
  expect(github.issues[0]?.state).toBe("closed");

  await step(HOUR_MS, { harnessVersion: "1.5.0", every: 50 });
  expect(await repair()).toMatchObject({ state: "open" });
  expect(github.issues).toMatchObject([{ state: "open" }]);
  expect(cursor.agents[1]?.prompt.text).toContain("An earlier fix did not stop it");
  const verified = "Verified: 0 in 240 calls with arguments.edits empty on harness 1.4.3, about 240 expected.";
  const back = "It is back: 6 failures in 1,500 calls and 6 sessions on harness 1.5.0.";
  expect(github.comments(1)).toEqual([
    expect.stringContaining("Handed to Cursor's agent. <https://cursor.example/agents/bc-"),
    "Cursor's agent opened a pull request. <https://github.example/acme/harness/pull/2>",
    verified.replace("arguments.edits", "`arguments.edits`"),
    back,
    expect.stringContaining("Handed to Cursor's agent."),
  ]);
  expect(slack.replies()).toEqual(
    expect.arrayContaining(["🔧 Filed as acme/harness#1.", `🔧 ${verified}`, `🔧 ${back}`]),
  );
  expect((await get("deliveries?state=failed")).deliveries).toEqual([]);
});
