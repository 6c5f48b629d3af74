// The fixtures were written by the service at schema version 1, with its clock ending at MADE_AT. Never make them anew:
// they stand for what users have stored. A later format gets fixtures of its own beside them.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { checkBackup, restoreBackup } from "../../src/data/backup.ts";
import { pricingOf } from "../../src/insights/spend/prices.ts";
import { dataJobs, evaluatorJobs } from "../../src/service/jobs.ts";
import { MINUTE_MS } from "../../src/shared/time.ts";
import { openDatabase } from "../../src/store/open-database.ts";
import { editCalls } from "../support/bugs.ts";
import { gitHubStandIn } from "../support/github.ts";
import { findProgram } from "../support/programs.ts";
import { START, scratchFolder, storeConfig, testApp } from "../support/runtime.ts";
import { slackStandIn } from "../support/slack.ts";

const FIXTURES = join(import.meta.dirname, "../fixtures/version-1");
const MADE_AT = START + 9 * MINUTE_MS;
const BUG_GROUP = "8db18f5d5eb61787";

const TOOLS = [
  { tool: "edit_file", calls: 300, hiddenFailures: 0, byClass: { Unknown: 60 } },
  { tool: "fetch", calls: 1, byClass: { ProviderError: 1 } },
  { tool: "grep", calls: 1 },
  // Its raw row had expired, so it is in the totals alone.
  { tool: "list_dir", calls: 1 },
];

const some = (...entries: object[]) => expect.arrayContaining(entries.map((entry) => expect.objectContaining(entry)));

const ANSWERS = {
  "tools?from=2026-01-01": { tools: TOOLS },
  groups: {
    groups: [
      { id: BUG_GROUP, count: 60, sessions: 60, versions: ["1.4.2"] },
      { tool: "fetch", errorClass: "ProviderError" },
    ],
  },
  "failures?tool=fetch": {
    failures: [
      {
        sessionId: "s1",
        parentSessionId: "s0",
        experiments: { "short-prompt": "on" },
        labels: { os: "linux" },
        durationMs: 30012,
        arguments: { query: "a\tb é 😀" },
        toolState: null,
        error: { message: "the moon is in the wrong phase", type: "MoonError", code: "E_MOON" },
      },
    ],
  },
  alerts: {
    alerts: some(
      { kind: "unknown_error_rate", tool: "edit_file", resolvedAt: null },
      { kind: "reasoning_dropped", acknowledgement: expect.objectContaining({ author: "on-call" }) },
    ),
  },
  silences: { silences: [{ matchers: { tool: "grep" }, reason: "The index is being rebuilt" }] },
  [`repairs/${BUG_GROUP}`]: {
    state: "open",
    issue: { key: "acme/harness#1" },
    agent: { pullRequestUrl: "https://github.example/acme/harness/pull/2" },
  },
  deliveries: {
    deliveries: some({ destination: "github", reason: "filed" }, { destination: "slack", reason: "sweep" }),
  },
  reasoning: { reasoning: [{ kind: "dropped", sessionId: "s2", model: "gpt-5" }] },
  deploys: { deploys: [{ harnessVersion: "1.4.2", description: "Shorter prompt" }] },
  spend: { calls: 3, byModel: some({ model: "model-a", costUsd: 0.25, inputTokens: 1000, cachedInputTokens: 400 }) },
  evals: { scores: [{ suite: "smoke", score: 1 }] },
  "keep-rate": { keepRate: some({ afterSeconds: 3600, keptLines: 1 }) },
  satisfaction: { messages: 1 },
};

async function expectEverythingIn(folder: string) {
  const [slack, github] = [await slackStandIn(), await gitHubStandIn(() => MADE_AT)];
  const settings = { notify: { slack: slack.settings }, repair: { github: github.settings } };
  const { app, runtime } = await testApp({ folder, now: MADE_AT, settings });
  const get = async (path: string) => (await app.inject(`/api/v1/${path}`)).json();
  for (const [path, answer] of Object.entries(ANSWERS)) expect(await get(path), path).toMatchObject(answer);
  // The hourly totals start empty, and give the same answers once they are filled.
  await runtime.store.rollups.hourly.catchUp(pricingOf(runtime));
  expect(await runtime.store.db.tuples("SELECT sum(calls) FROM failure_hours FINAL")).toEqual([[61]]);
  for (const path of ["spend", "reasoning"] as const) expect(await get(path), path).toMatchObject(ANSWERS[path]);
  expect(runtime.identifiers.user("user-1")).toBe("c843ef926e4569a26a2b7bdd74586361");

  // It goes on where it stopped: the same bug is in the same group, and is neither announced nor filed again.
  const { alerts } = await get("alerts");
  runtime.time.now += MINUTE_MS;
  await runtime.send([...editCalls(START), ...editCalls(runtime.time.now, { calls: 50 })]);
  const body = { id: "imported", sessionId: "s3", tool: "grep", status: "ok" };
  const reimport = await app.inject({ method: "POST", url: "/v1/events?import=backfill", body });
  expect(reimport.json()).toMatchObject({ duplicates: 1 });
  const jobs = [...evaluatorJobs(runtime), ...dataJobs({ ...runtime, withJobsStopped: (work) => work() })];
  for (const job of [...jobs, ...jobs]) await job.run(runtime.time.now);
  for (const job of jobs) await job.stop?.();

  expect((await get("tools?from=2026-01-01")).tools).toMatchObject([{ calls: 350 }, ...TOOLS.slice(1)]);
  expect((await get("groups")).groups).toMatchObject([{ id: BUG_GROUP, count: 70 }, { errorClass: "ProviderError" }]);
  expect((await get("alerts")).alerts).toMatchObject(alerts.map(({ id }: { id: string }) => ({ id })));
  expect([slack.threads(), github.issues]).toEqual([[], []]);

  // A minute that was totalled at version 1 is totalled again with the columns that came later.
  await runtime.send([
    {
      time: new Date(START).toISOString(),
      tool: "edit_file",
      model: (await get("tools")).tools[0].model,
      status: "ok",
      result: "Error: no hunks",
    },
  ]);
  expect((await get("tools?tool=edit_file")).tools).toMatchObject([{ calls: 351, failures: 70, hiddenFailures: 1 }]);
}

test.skipIf(inject("clickhouseUrl") || !findProgram("tar"))("a data folder of version 1 opens whole", async () => {
  const folder = scratchFolder();
  execFileSync("tar", ["-xzf", join(FIXTURES, "data.tar.gz"), "-C", folder]);
  await expectEverythingIn(folder);
});

test("a backup of version 1 restores whole", async () => {
  const [file, folder] = [join(FIXTURES, "backup.gz"), scratchFolder()];
  const db = await openDatabase(storeConfig(folder), folder, true);
  await restoreBackup(db, file, await checkBackup(file)).finally(() => db.close());
  await expectEverythingIn(folder);
});
