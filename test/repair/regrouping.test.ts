import { expect, test } from "vitest";
import { evaluatorJobs } from "../../src/service/jobs.ts";
import { iso, SECOND_MS } from "../../src/shared/time.ts";
import { editCalls, raiseBug } from "../support/bugs.ts";
import { gitHubStandIn } from "../support/github.ts";
import { outbound } from "../support/outbound.ts";

const word = (n: number) => `w${[...`${n}`].map((digit) => "aeiklmnoru"[+digit]).join("")}`;

async function tracked(settings = {}, repair = {}) {
  const github = await gitHubStandIn(() => service.time.now);
  const service = await outbound({ ...settings, repair: { github: github.settings, ...repair } });
  const jobs = evaluatorJobs(service.runtime).filter(({ name }) =>
    /^(rollups|regroup|alerts|apply-decisions)$/.test(name),
  );
  let made = 0;
  return {
    ...service,
    github,
    fail: (messages: string[]) =>
      service.runtime.send(
        messages.map((message) => ({
          ...{ id: `c${made++}`, sessionId: `s${made}`, time: iso(service.time.now - SECOND_MS), tool: "edit" },
          ...{ status: "error", error: { message, stack: "Error\n    at lookUp (/app/edit.ts:10:3)" } },
        })),
      ),
    async evaluate(ms = 20 * SECOND_MS) {
      service.time.now += ms;
      await service.turn(jobs);
      await service.pass();
    },
    groups: async (query = "") => (await service.get(`groups?from=2000-01-01&${query}`)).groups,
  };
}

test("a word that varies makes one group and one issue, past the limit too, and can be split off", async () => {
  const { fail, evaluate, groups, get, post, github } = await tracked({ maxGroups: 40 });
  await fail(Array.from({ length: 50 }, (_, n) => `widget ${word(n)} came loose`));
  const before = (await groups()).filter(({ overflow }) => !overflow);
  expect(before).toHaveLength(10);
  await evaluate();
  await fail(["widget zebra came loose"]);
  const [group, ...others] = await groups();
  expect([group.title, group.count, others]).toEqual(["widget <word> came loose (in lookUp)", 51, []]);
  expect(github.issues.map(({ title }) => title)).toEqual([expect.stringContaining("came loose")]);
  expect(new Set((await get("alerts")).alerts.map(({ incidentId }) => incidentId)).size).toBe(1);
  const old = before.find(({ id }) => id !== group.id);
  expect([(await get(`groups/${old.id}?cost=false`)).group.id, (await get(`repairs/${old.id}`)).id]).toEqual([
    group.id,
    group.id,
  ]);
  for (const search of ["widget yak came loose", "zebra"]) expect(await groups(`search=${search}`)).toHaveLength(1);

  expect((await post(`groups/${group.id}/split`, { fingerprints: [old.fingerprint] })).json()).toEqual({
    groupIds: [old.id],
  });
  await fail([old.title.replace(" (in lookUp)", "")]);
  await evaluate();
  expect((await groups()).map(({ title, count }) => [title, count])).toEqual([
    [group.title, 50],
    [old.title, 2],
  ]);
  await post(`groups/${group.id}/split`, { all: true });
  await evaluate();
  expect(new Set((await groups()).map(({ title }) => title.replace("<word>", old.title.split(" ")[1]))).size).toBe(51);
});

test("past the limit a critical alert gets a repair, and an alert ends as soon as its error is classed", async () => {
  const { fail, evaluate, groups, get, app } = await tracked({ maxGroups: 4 });
  await fail(Array(40).fill("the spline is bent"));
  await evaluate();
  const [{ id }] = await groups();
  await app.inject({ method: "PUT", url: `/api/v1/groups/${id}/class`, body: { errorClass: "UserAborted" } });
  await evaluate();
  expect((await get("alerts")).alerts.find(({ kind }) => kind === "unknown_error_rate").resolution).toMatch(
    /UserAborted/,
  );
  expect(await get(`repairs/${id}`)).toMatchObject({ state: "declined", errorClass: "UserAborted" });
  await app.inject({ method: "DELETE", url: `/api/v1/groups/${id}/class` });
  await evaluate(90 * SECOND_MS);
  expect(await get(`repairs/${id}`)).toMatchObject({ state: "open", errorClass: "Unknown" });

  await fail(Array(80).fill("a gasket has blown"));
  await evaluate();
  await evaluate();
  const overflow = (await groups()).find(({ overflow }) => overflow);
  expect((await get(`repairs/${overflow.id}`)).state).toBe("open");
});

test("merged groups share a repair and a place under the cap, and a repair can be filed, retried and reopened", async () => {
  const service = await tracked({}, { dailyCap: 2 });
  const { get, post, pass, github, groups, fail } = service;
  const first = await raiseBug(service, { tool: "edit" });
  await fail(["the spline is bent"]);
  const second = (await groups("search=spline"))[0].id;
  await raiseBug(service, { tool: "edit" }, { id: "second", groups: await groups("search=spline") });
  await pass(SECOND_MS);
  const [third, fourth] = [
    await raiseBug(service, { tool: "grep" }),
    await raiseBug(service, { tool: "list", calls: 50 }),
  ];
  await pass(SECOND_MS);
  expect(github.issues).toHaveLength(2);
  expect((await post(`groups/${first}/merge`, { groupIds: [third] })).statusCode).toBe(409);
  expect((await post(`groups/${first}/merge`, { groupIds: [second] })).json()).toEqual({ groupId: first });
  await pass(SECOND_MS);
  expect([(await get(`repairs/${second}`)).isMerged, github.issues.length]).toEqual([true, 3]);
  expect((await post(`repairs/${second}/reopen`, {})).statusCode).toBe(409);
  const { fingerprint } = (await get(`groups/${first}/wordings`)).wordings.find(({ isFirst }) => !isFirst);
  await post(`groups/${first}/split`, { fingerprints: [fingerprint] });
  await pass(SECOND_MS);
  expect((await get(`repairs/${second}`)).state).toBe("open");

  expect((await get(`repairs/${fourth}`)).canBeFiled).toBe(true);
  const { token } = github.state;
  github.state.token = "rotated";
  await post(`repairs/${fourth}/file`, {});
  await pass(SECOND_MS);
  expect((await get(`repairs/${fourth}`)).undelivered).toMatchObject({ state: "blocked", reason: "filed" });
  github.state.token = token;
  await post(`repairs/${fourth}/retry`, {});
  await pass(SECOND_MS);
  expect(await get(`repairs/${fourth}`)).toMatchObject({ undelivered: null, issue: { tracker: "github" } });

  github.close(4, "not_planned");
  await pass(180 * SECOND_MS);
  expect((await get(`repairs/${fourth}`)).state).toBe("declined");
  await post(`repairs/${fourth}/reopen`, {});
  await pass(SECOND_MS);
  expect([(await get(`repairs/${fourth}`)).state, github.issues[3].state]).toEqual(["open", "open"]);
});

test("a closed repair says when the version that failed goes on failing", async () => {
  const service = await outbound({});
  const id = await raiseBug(service);
  await service.pass();
  await service.post(`repairs/${id}/close`, { as: "fixed" });
  await service.runtime.send(editCalls(service.time.now + 600 * SECOND_MS));
  await service.pass(600 * SECOND_MS);
  const { state, verification } = await service.get(`repairs/${id}`);
  expect([state, verification.summary]).toEqual([
    "verifying",
    expect.stringContaining("on harness 1.4.2: 60 failures"),
  ]);
});
