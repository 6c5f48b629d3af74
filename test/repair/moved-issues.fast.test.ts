import { describe, expect, test } from "vitest";
import { newDelivery } from "../../src/model/delivery.ts";
import { ISSUE, type Issue, REPAIR } from "../../src/model/repair.ts";
import { afterIssue } from "../../src/model/repair-lifecycle.ts";
import { toSendFailure } from "../../src/outbox/send-errors.ts";
import { closeRepair } from "../../src/repair/requests.ts";
import { repairSettings } from "../../src/repair/settings.ts";
import { issuesToLookUp } from "../../src/repair/trackers/follow-issue.ts";
import { trackerSender } from "../../src/repair/trackers/tracker-sender.ts";
import { loadTracker, repositoryFor } from "../../src/repair/trackers/trackers.ts";
import { threadUpdates } from "../../src/repair/updates.ts";
import { HOUR_MS, MINUTE_MS } from "../../src/shared/time.ts";
import { put, type RecordChange } from "../../src/store/records.ts";
import { START } from "../support/example-alert.ts";
import { anIssue, aRepair } from "../support/example-repair.ts";
import { type GitHubIssue, gitHubStandIn } from "../support/github.ts";
import { linearStandIn } from "../support/linear.ts";

/** One repair with its issue filed, and the tracker's sender on records that are kept in memory. */
async function filed(tracker: "github" | "linear", settings: object, project: string, time: { now: number }) {
  const config = { repair: repairSettings.repair.parse({ [tracker]: settings }), notify: { routes: [] } };
  const stored = new Map<string, string | null>();
  const saveAll = async (changes: readonly RecordChange[]) => {
    for (const { kind, id, body } of changes) stored.set(`${kind}/${id}`, body);
  };
  const get = async ({ name }: { name: string }, id: string) =>
    JSON.parse(stored.get(`${name}/${id}`) ?? "null") ?? undefined;
  const list = async (kind: { name: string }) => [(await get(kind, "g1")) ?? []].flat();
  const store = { records: { get, list, saveAll, save: (...changes: RecordChange[]) => saveAll(changes) } };
  const dependencies = { config, store, clock: () => time.now, redactStored: (value: unknown) => value } as never;
  const sender = trackerSender(tracker, dependencies);
  let [repair, sequence] = [aRepair(), 0];
  const issue = (): Promise<Issue> => get(ISSUE, "g1");
  async function plan() {
    repair = afterIssue(repair, await issue(), time.now);
    await saveAll([put(REPAIR, repair)]);
    return repair;
  }
  const delivery = (reason: string) =>
    newDelivery(
      {
        destination: tracker,
        subject: "g1",
        sequence: sequence++,
        reason,
        note: { repairId: "g1", text: reason, url: null },
      },
      time.now,
    );

  const draft = { repairId: "g1", project, title: "It throws", body: "The brief", isUrgent: false };
  const found = await (await loadTracker(tracker, config.repair)).file(draft, delivery("filed"));
  await saveAll([put(ISSUE, { repairId: "g1", tracker, ...found })]);
  await plan();
  return {
    config,
    dependencies,
    issue,
    /** Gives the repair as the planner would then leave it. */
    async poll(afterMs = 2 * MINUTE_MS) {
      time.now += afterMs;
      await sender.poll?.(time.now);
      return plan();
    },
    /** Gives the failure, if there is one. */
    send: (reason: string) =>
      sender.send(delivery(reason), time.now).then((changes) => saveAll(changes as RecordChange[]), toSendFailure),
  };
}

describe("on GitHub", () => {
  async function onGitHub(prepare = (_: Awaited<ReturnType<typeof gitHubStandIn>>) => {}) {
    const time = { now: START };
    const github = await gitHubStandIn(() => time.now);
    prepare(github);
    const ours = await filed("github", github.settings, "acme/harness", time);
    // Until it has left the list of recent changes.
    await ours.poll(HOUR_MS);
    return { github, original: github.issues[0] as GitHubIssue, ...ours };
  }

  test("a transferred issue is found by the next poll, however often it moves, and its agent follows it", async () => {
    const { github, original, poll, config } = await onGitHub();
    const moved = github.transfer(original, "acme/evals");
    const repair = await poll();
    expect(repair.history.at(-1)).toMatchObject({ text: "Its issue is now acme/evals#2.", url: moved.html_url });
    expect(repositoryFor(config, repair)).toBe("acme/evals");
    github.close(github.transfer(moved, "acme/harness").number);
    expect(await poll()).toMatchObject({ state: "verifying", filing: { project: "acme/harness" } });
  });

  test("a write that comes before any poll goes to the new place", async () => {
    const { github, original, send, issue } = await onGitHub();
    github.close(1);
    const moved = github.transfer(original, "acme/evals");
    expect(await send("reopened")).toBeUndefined();
    expect([moved.state, github.comments(2)]).toEqual(["open", ["reopened"]]);
    expect(await issue()).toMatchObject({ ref: "2", state: "open", filedUrl: original.html_url });
  });

  test("a renamed repository is followed, also when the settings name the old one at filing", async () => {
    const { github, poll, send, issue } = await onGitHub((github) => github.rename("acme/harness", "acme/agent"));
    expect(await issue()).toMatchObject({ project: "acme/agent", key: "acme/agent#1" });
    github.rename("acme/agent", "other/agent");
    github.close(1);
    expect(await poll()).toMatchObject({ state: "verifying", filing: { project: "other/agent" } });
    await send("verified");
    expect(github.comments(1)).toEqual(["verified"]);
  });

  test("a create that is answered with 301 is repeated as a create", async () => {
    const { github, issue } = await onGitHub((github) => {
      github.fail(/POST/, { status: 301, headers: { location: "/api/v3/repos/acme/evals/issues" } });
    });
    expect([(await issue()).key, github.issues.length]).toEqual(["acme/evals#1", 1]);
  });

  test("a stranger's issue at the old address is neither read as ours nor written to", async () => {
    const { github, poll, send } = await onGitHub();
    github.rename("acme/harness", "acme/old");
    github.repositories.add("acme/harness");
    const other = github.add({ number: 1, html_url: "https://github.example/acme/harness/issues/1", state: "closed" });
    expect((await poll()).state).toBe("open");
    expect(await send("recurred")).toMatchObject({ isRefused: true });
    expect(other.comments).toEqual([]);
  });

  test("one moved out of the token's reach is told of once, can be closed by hand, and is found once it may be read", async () => {
    const { github, original, poll, send, dependencies } = await onGitHub();
    await expect(closeRepair(dependencies, "g1", "fixed")).rejects.toThrow("has an issue");
    const before = await poll();
    github.transfer(original, "acme/secret");
    await poll();
    const repair = await poll();
    expect(repair.state).toBe("open");
    expect(threadUpdates(repair, before)).toMatchObject([{ reason: "issue_hidden" }]);
    expect(await send("recurred")).toMatchObject({ isRefused: true, error: expect.stringContaining("where it went") });
    expect((await closeRepair(dependencies, "g1", "fixed")).state).toBe("verifying");
    github.repositories.add("acme/secret");
    expect((await poll()).history.at(-1)?.text).toBe("Its issue is now acme/secret#2.");
  });

  test("a repository that an open issue moved to is needed, though no setting names it", async () => {
    const { github, original, poll } = await onGitHub();
    github.transfer(original, "acme/evals");
    await poll();
    github.repositories.delete("acme/evals");
    expect(await poll().catch(toSendFailure)).toMatchObject({ remedy: expect.stringContaining("acme/evals exists") });
  });

  const converted = { state: "closed", locked: true, timeline: [{ event: "converted_to_discussion" }] };
  test.each([
    ["deleted", { isDeleted: true }, "declined", "acme/harness#1 was deleted."],
    ["converted to a discussion", converted, "declined", "acme/harness#1 was converted to a discussion."],
    ["closed and locked", { state: "closed", locked: true }, "verifying", expect.stringContaining("was closed.")],
  ])("an open issue that is %s", async (_, fields, state, text) => {
    const { original, poll } = await onGitHub();
    Object.assign(original, fields);
    const repair = await poll();
    expect([repair.state, repair.history.at(-1)?.text]).toEqual([state, text]);
  });

  test("a fix is still verified when its closed issue is deleted, and only its failing ends the repair", async () => {
    const { github, original, poll, send } = await onGitHub();
    github.close(1);
    await poll();
    original.isDeleted = true;
    expect((await poll(HOUR_MS)).state).toBe("verifying");
    expect([await send("verified"), await send("reopened")]).toEqual([undefined, undefined]);
    expect((await poll()).state).toBe("declined");
  });

  test("a locked issue is reopened, and its refused comment holds nothing back", async () => {
    const { original, send } = await onGitHub();
    Object.assign(original, { state: "closed", locked: true });
    expect(await send("reopened")).toMatchObject({ isRefused: true, error: expect.stringContaining("Unlock it") });
    expect(original.state).toBe("open");
  });

  test.each([
    [
      "issues are turned off",
      /issues\/1$/,
      { status: 410, body: { message: "Issues are disabled for this repo" } },
      "Turn on",
    ],
    ["the whole repository is out of reach", /issues/, { status: 404, times: 2 }, "acme/harness exists"],
  ])("it is the setup, and not the issue, when %s", async (_, path, fault, remedy) => {
    const { github, send, issue } = await onGitHub();
    github.fail(path, fault);
    expect(await send("recurred")).toMatchObject({ remedy: expect.stringContaining(remedy) });
    expect(await issue()).not.toHaveProperty("absence");
  });
});

test("a Linear issue is followed to another team, and one that no longer shows is not taken as declined", async () => {
  const linear = await linearStandIn();
  const { poll, issue } = await filed("linear", linear.settings, "ENG", { now: START });
  const [original] = linear.issues.splice(0);
  expect(await poll()).toMatchObject({ state: "open", seenIssueKey: "hidden" });
  const moved = { identifier: "OPS-7", url: "https://linear.example/OPS-7", team: { key: "OPS" } };
  linear.issues.push({ ...original, ...moved, state: { type: "completed" } } as never);
  expect((await poll()).state).toBe("verifying");
  expect(await issue()).toMatchObject({ project: "OPS", key: "OPS-7", url: moved.url });
});

test("issues are looked up a few at a poll, in turn, and closed ones crowd out no open one", () => {
  const issues = Array.from({ length: 100 }, (_, n) =>
    anIssue({ repairId: `${n}`, state: n < 93 ? "closed" : "open" }),
  );
  const lookedUpAt = new Map<string, number>();
  function poll(now: number) {
    const ids = issuesToLookUp([anIssue({ absence: "deleted", state: "declined" }), ...issues], lookedUpAt, now).map(
      (one) => one.repairId,
    );
    for (const id of ids) lookedUpAt.set(id, now);
    return ids.join(" ");
  }
  expect([poll(START), poll(START + 2 * MINUTE_MS)]).toEqual(["93 94 95 96 97 0", "98 99 93 94 95 1"]);
});
