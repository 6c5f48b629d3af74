import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { groupJobs } from "../../src/groups/jobs.ts";
import { parseEvent } from "../../src/intake/parse-event.ts";
import { DAY_MS, floorTo, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { START, scratchFolder, testApp } from "../support/runtime.ts";

const COLD = "shard 3 is cold";
let made = 0;
const failure = (message: string, fields = {}) => ({
  id: `c${made++}`,
  sessionId: "s1",
  tool: "search",
  status: "error",
  error: { message },
  ...fields,
});

/** A message that differs from every other in a word, so that no mask joins them. */
const unlike = (n: number) => `the ${[...`${n}`].map((digit) => "klmnopqrst"[+digit]).join("")} broke`;

async function service(options = {}) {
  const { app, runtime } = await testApp(options);
  const call = (method, path, payload?) => app.inject({ method, url: `/api/v1/${path}`, payload });
  const get = async (path) => (await call("GET", path)).json();
  const groups = async (query = "") => (await get(`groups?from=2000-01-01&${query}`)).groups;
  const runJobs = async () => {
    for (const job of groupJobs(runtime)) await job.run(runtime.time.now);
  };
  /** On a server the evaluator does the work, once every process has heard of it. */
  async function change(method, path, payload?) {
    const answer = await call(method, path, payload);
    if (!runtime.store.db.isEmbedded) {
      runtime.time.now += MINUTE_MS;
      await runJobs();
    }
    return answer.json();
  }
  async function reclassify(body = {}) {
    const { id } = await change("POST", "reclassifications", body);
    await runJobs();
    return get(`reclassifications/${id}`);
  }
  /** Calls by class, which must be the same in the minute and the hour totals. */
  async function totals() {
    const [minutes, hours] = await Promise.all(
      ["tool_minutes", "tool_hours"].map((table) =>
        runtime.store.db.tuples(
          `SELECT errorClass, sum(calls) FROM ${table} FINAL WHERE calls > 0 GROUP BY 1 ORDER BY 1`,
        ),
      ),
    );
    expect(minutes).toEqual(hours);
    return Object.fromEntries(hours);
  }
  async function expireAll() {
    runtime.time.now += 40 * DAY_MS;
    await runtime.store.rollups.seal(floorTo(runtime.time.now, DAY_MS));
    await runtime.store.db.command("TRUNCATE TABLE tool_calls");
  }
  return { ...runtime, call, change, get, groups, runJobs, reclassify, totals, expireAll };
}

function ruleFile() {
  const file = join(scratchFolder(), "rules.yaml");
  const write = (text) => writeFileSync(file, text);
  write("rules:\n");
  const cold = {
    name: "cold",
    class: "ProviderError",
    reason: "A vendor's",
    match: { message: "cold" },
    examples: COLD,
  };
  return { settings: { rules: [file] }, write, addColdRule: () => write(JSON.stringify({ rules: [cold] })) };
}

test("a group has its counts, sessions, versions, times and samples, and can be searched for", async () => {
  const { send, groups, get, call } = await service();
  const earlier = iso(START - 90 * MINUTE_MS);
  await send([
    failure("shard 9 is cold", { sessionId: "s2", time: earlier, harnessVersion: "1.9.0", model: "a" }),
    ...Array.from({ length: 15 }, () => failure(COLD, { harnessVersion: "1.10.0", model: "b" })),
    failure(COLD, { environment: "staging" }),
    failure("timed out", { tool: "grep" }),
    { tool: "search", status: "ok", model: "a" },
  ]);
  const [group] = await groups();
  expect(group).toMatchObject({ title: "shard <n> is cold", errorClass: "Unknown", count: 16, sessions: 2 });
  expect(group).toMatchObject({ firstSeen: earlier, lastSeen: iso(START), versions: ["1.9.0", "1.10.0"] });
  expect(await groups("search=COLD")).toHaveLength(2);
  expect(await groups(`search=${group.id}`)).toEqual([group]);
  expect(await groups("errorClass=Timeout")).toMatchObject([{ tool: "grep" }]);
  expect((await groups("sort=firstSeen")).at(-1)).toEqual(group);

  const detail = await get(`groups/${group.id}`);
  expect(detail.series.map(({ count }) => count)).toEqual([1, 15]);
  expect(detail.byModel).toMatchObject([
    { value: "b", count: 15 },
    { value: "a", count: 1, toolCalls: 2 },
  ]);
  expect(detail.byVersion).toMatchObject([
    { value: "1.10.0", count: 15 },
    { value: "1.9.0", count: 1, toolCalls: 1 },
  ]);
  expect(detail.samples).toHaveLength(10);
  expect(detail.samples.at(-1)).toMatchObject({ sessionId: "s2", error: { message: "shard 9 is cold" } });
  expect(await get(`groups/${group.id}?from=2020-01-01&to=2020-01-02`)).toMatchObject({
    group,
    series: [],
    samples: [],
  });
  expect((await call("GET", "groups/none")).statusCode).toBe(404);
});

test("a class given to a group corrects its history, holds from then on and after a restart, and can be withdrawn", async () => {
  const settings = { expectedClasses: { Warming: "The index is not ready" } };
  const first = await service({ settings });
  const sent = [COLD, "a real bug"].map((message) => failure(message, { time: iso(START) }));
  await first.send(sent);
  const [{ id }] = await first.groups("search=cold");
  expect((await first.get("classes")).classes).toContainEqual(
    expect.objectContaining({ name: "Warming", builtIn: false }),
  );
  expect((await first.call("PUT", `groups/${id}/class`, { errorClass: "Nope" })).json().error).toMatch(
    /no error class/,
  );

  await first.change("PUT", `groups/${id}/class`, { errorClass: "Warming", note: "after each deploy" });
  expect(await first.get(`groups/${id}`)).toMatchObject({
    group: { id, errorClass: "Warming" },
    decision: { note: "after each deploy" },
  });
  await first.send([...sent, failure("shard 8 is cold")]);
  expect(await first.totals()).toEqual({ Unknown: 1, Warming: 2 });
  await first.close();

  const second = await service({ settings, folder: first.folder, now: START + DAY_MS });
  await second.send([failure(COLD)]);
  expect(await second.totals()).toEqual({ Unknown: 1, Warming: 3 });
  expect(await second.change("DELETE", `groups/${id}/class`)).toMatchObject({ decision: null });
  await second.send([failure(COLD)]);
  expect(await second.totals()).toEqual({ Unknown: 5 });
});

test("a call that was on its way when the class was given is corrected a little later", async () => {
  const { send, groups, call, intake, time, runJobs, totals } = await service();
  await send([failure(COLD)]);
  const onItsWay = intake.encode([parseEvent(failure(COLD), START).event]);
  await call("PUT", `groups/${(await groups())[0].id}/class`, { errorClass: "Timeout" });
  await intake.store(onItsWay);
  time.now += MINUTE_MS;
  await runJobs();
  expect(await totals()).toEqual({ Timeout: 2 });
});

test("totals whose calls have expired follow a decision, and go back when it is withdrawn", async () => {
  const { send, groups, change, totals, expireAll, time, runJobs } = await service();
  await send([failure(COLD), failure(COLD, { sessionId: "s2" }), failure("a real bug")]);
  await expireAll();
  const [before] = await groups();
  await change("PUT", `groups/${before.id}/class`, { errorClass: "Timeout" });
  time.now += MINUTE_MS;
  await runJobs();
  expect(await totals()).toEqual({ Timeout: 2, Unknown: 1 });
  await change("DELETE", `groups/${before.id}/class`);
  expect((await groups())[0]).toEqual(before);
});

test("reclassifying applies new rules to history and to what follows, and spares what a harness or a user said", async () => {
  const { settings, addColdRule } = ruleFile();
  const { send, groups, change, totals, reclassify, expireAll } = await service({ settings });
  await send([failure(COLD)]);
  await expireAll();
  await send([failure(COLD), failure("shard 4 is cold"), failure("tea is cold"), failure("a real bug")]);
  await send([failure("", { error: { message: "feet are cold", class: "UserAborted" } })]);
  const [{ id }] = await groups();
  await change("PUT", `groups/${(await groups("search=tea"))[0].id}/class`, { errorClass: "Timeout" });
  addColdRule();

  const changes = [{ from: "Unknown", to: "ProviderError", rule: "cold", calls: 2 }];
  expect(await reclassify({ dryRun: true })).toMatchObject({ state: "done", changes });
  expect(await totals()).toEqual({ Timeout: 1, Unknown: 4, UserAborted: 1 });
  expect(await reclassify()).toMatchObject({ state: "done", changes });
  await send([failure(COLD)]);
  expect(await totals()).toEqual({ ProviderError: 4, Timeout: 1, Unknown: 1, UserAborted: 1 });
  expect((await groups())[0]).toMatchObject({ id, errorClass: "ProviderError" });
  expect(await reclassify()).toMatchObject({ changes: [] });
});

test("reclassifying goes through more failures than fit in one step, from the time that it is given", async () => {
  const { settings, addColdRule } = ruleFile();
  const { send, totals, reclassify } = await service({ settings });
  const at = (minutes) => ({ time: iso(START - minutes * MINUTE_MS) });
  await send([failure(COLD, at(9)), failure(COLD, at(3)), failure(COLD, at(1))]);
  await send(Array.from({ length: 5200 }, (_, n) => failure(`shard ${n % 1100} is cold`, at(2))));
  addColdRule();
  expect(await reclassify({ from: at(5).time })).toMatchObject({ state: "done", examined: 5202 });
  expect(await totals()).toEqual({ ProviderError: 5202, Unknown: 1 });
});

test("reclassifying is refused while a rule file is faulty, or while another run goes on", async () => {
  const { settings, write, addColdRule } = ruleFile();
  const { call } = await service({ settings });
  write("rules:\n  - name: half\n");
  expect((await call("POST", "reclassifications", {})).json().error).toMatch(/rules\.yaml:2/);
  addColdRule();
  expect((await call("POST", "reclassifications", {})).statusCode).toBe(202);
  expect((await call("POST", "reclassifications", {})).statusCode).toBe(409);
});

test("past the limit on groups errors are still counted, and one tool cannot take the others' room", async () => {
  const settings = { maxGroups: 8 };
  const first = await service({ settings });
  await first.send(Array.from({ length: 6 }, (_, n) => failure(unlike(n))));
  await first.close();

  const { send, groups, call, time, intake } = await service({ settings, folder: first.folder });
  await send([failure(unlike(0)), failure(unlike(7)), failure("timed out"), failure(unlike(8), { tool: "grep" })]);
  const listed = await groups();
  expect(listed.map(({ count, overflow }) => [count, overflow])).toEqual([
    [5, true],
    [2, false],
    [1, false],
    [1, false],
    [1, false],
  ]);
  expect((await call("PUT", `groups/${listed[0].id}/class`, { errorClass: "Timeout" })).statusCode).toBe(409);

  time.now += 31 * DAY_MS;
  await send([failure("timed out")]);
  await intake.refresh();
  await send([failure(unlike(9))]);
  expect(await groups(`search=${unlike(9)}`)).toHaveLength(1);
});
