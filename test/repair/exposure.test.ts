import { expect, test } from "vitest";
import { type Condition, sliceText } from "../../src/model/repair-slice.ts";
import { describeCall, testOf } from "../../src/repair/brief/conditions.ts";
import { sum } from "../../src/repair/counts.ts";
import { ALL_TIME, DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { countBySlice, sampleCalls, toolCallRows } from "../../src/store/repair-slices.ts";
import { editCalls } from "../support/bugs.ts";
import { anAlert } from "../support/example-alert.ts";
import { outbound } from "../support/outbound.ts";

const message = "rows is not iterable";
const crash = { status: "error", error: { type: "TypeError", message } };
const fine = { status: "ok", result: "Edited 1 file" };

/** 200 calls, of which every fifth is on Windows and does `there`. */
const calls = (service: string, harnessVersion: string, end: number, there: object, everywhere = {}) =>
  Array.from({ length: 200 }, (_, n) => ({
    ...{ id: `${end}-${n}`, time: iso(end - n * 1000), sessionId: `${service}-${end}-${n % 100}` },
    ...{ service, harnessVersion, tool: "edit_file", model: "model-a" },
    ...(n % 5
      ? { labels: { os: "linux", build: harnessVersion }, ...fine }
      : { labels: { os: "win32", build: harnessVersion }, ...there }),
    ...everywhere,
  }));

test("only a fix that has run where the bug lived is verified, and no shortcut is", async () => {
  const { runtime, time, pass, get, post } = await outbound({});
  const releases: Record<string, [there: object, everywhere?: object]> = {
    fixed: [fine],
    elsewhere: [{ ...fine, labels: { os: "linux" } }],
    swallowed: [{ status: "ok", result: "Error: the edit went wrong" }],
    reworded: [{ status: "error", error: { message: "Something is off" } }],
    reclassed: [{ status: "error", error: { ...crash.error, class: "InvalidArguments" } }],
    emptied: [{ status: "ok", result: "" }],
    renamed: [crash, { tool: "edit" }],
  };
  const services = Object.keys(releases);
  await runtime.send(services.flatMap((name) => calls(name, "1.0.0", time.now - MINUTE_MS, crash)));
  const { groups } = await get("groups");
  for (const { id } of groups) await post("repairs", { groupId: id });
  const idOf = (name: string) => groups.find(({ service }) => service === name).id;
  async function closeAndShip(version: string, shipped: typeof releases) {
    time.now += MINUTE_MS;
    for (const name of Object.keys(shipped)) await post(`repairs/${idOf(name)}/close`, { as: "fixed" });
    await runtime.send(
      Object.entries(shipped).flatMap(([name, release]) => calls(name, version, time.now + HOUR_MS, ...release)),
    );
    await pass(2 * HOUR_MS);
    const { repairs } = await get("repairs");
    const latest = ({ verification, history }) =>
      (verification?.summary ?? history.at(-1).text).replace(/group \w+/, "group G");
    return Object.fromEntries(repairs.map((repair) => [repair.service, `${repair.state}: ${latest(repair)}`]));
  }

  const notFixed = (how: string) =>
    `open: Not fixed: the same calls fail in another way. 40 of 40 calls with os=win32 on harness 1.0.1 ${how}. None would be usual.`;
  expect(await closeAndShip("1.0.1", releases)).toEqual({
    fixed: "verified: Verified: 0 in 40 calls with os=win32 on harness 1.0.1, about 40 expected.",
    elsewhere:
      "verifying: Waiting: no calls yet with os=win32 on harness 1.0.1. Its 200 other calls would not have met the fault.",
    swallowed: notFixed("report success and return an error, in group G"),
    reworded: notFixed("fail with another Unknown error, in group G"),
    reclassed: notFixed("fail with the same error, now classed as InvalidArguments"),
    emptied: notFixed("return nothing"),
    renamed: expect.stringMatching(
      /^verifying: Not verified: edit_file is no longer called on harness 1.0.1.* New there: edit\./,
    ),
  });
  expect((await get(`repairs/${idOf("swallowed")}/brief`)).markdown).toContain(
    "## Why the last fix did not count\n\nNot fixed",
  );

  // The first attempt does not become the usual, and its clients do not count against the second.
  await runtime.send(calls("swallowed", "1.0.1", time.now + 30 * MINUTE_MS, ...releases.swallowed));
  expect(await closeAndShip("1.0.2", { swallowed: [fine], emptied: releases.emptied })).toMatchObject({
    swallowed: "verified: Verified: 0 in 40 calls with os=win32 on harness 1.0.2, about 40 expected.",
    emptied: expect.stringContaining("open: Not fixed"),
  });

  const swept = (await post("sweeps", { dryRun: true })).json().groups.filter(({ service }) => service === "swallowed");
  expect(swept).toMatchObject(Array(2).fill({ getsTask: false, repair: { id: idOf("swallowed"), state: "verified" } }));

  // What is awaited outlasts the calls that it was read from.
  await runtime.store.db.command("TRUNCATE TABLE tool_calls");
  await runtime.send(calls("elsewhere", "1.0.1", time.now, ...releases.elsewhere));
  await pass(HOUR_MS);
  expect((await get(`repairs/${idOf("elsewhere")}`)).verification.summary).toContain("no calls yet with os=win32");
});

test("a spike is described from inside, is fixed only near its usual rate, and gets no second task from the sweep", async () => {
  const { runtime, time, raise, pass, get, post } = await outbound({
    repair: { also: [{ kind: "error_rate_anomaly" }] },
  });
  const timeouts = (end: number, every: number, harnessVersion: string, count = 600) =>
    editCalls(end, { every, harnessVersion, calls: count }).map((call, n) => ({
      ...{ ...call, arguments: undefined, sessionId: `${end}-${n}` },
      error: call.error && { message: "timed out after 30 s" },
    }));
  const never = Number.POSITIVE_INFINITY;
  const began = time.now - 70 * MINUTE_MS;
  await runtime.send([
    ...timeouts(time.now - 8 * DAY_MS, never, "1.4.1"),
    ...timeouts(time.now - DAY_MS, never, "1.4.1"),
    ...timeouts(time.now - HOUR_MS, 2, "1.4.2"),
    ...timeouts(time.now, 200, "1.4.2"),
  ]);
  await raise(anAlert({ tool: "edit_file", model: null, since: iso(began) }, time.now - HOUR_MS));
  await pass();
  const [{ id }] = (await get("repairs")).repairs;
  const { brief } = await get(`repairs/${id}/brief`);
  expect(brief.samples.map((call) => Date.parse(call.time) < time.now - HOUR_MS)).toEqual([true, true, true]);
  expect(brief.fixedMeans).toContain("clearly under 1.0%");

  async function closeAndShip(version: string, every: number) {
    time.now += MINUTE_MS;
    await post(`repairs/${id}/close`, { as: "fixed" });
    await runtime.send(timeouts(time.now + HOUR_MS, every, version, 1000));
    await pass(2 * HOUR_MS);
    return (await get(`repairs/${id}`)).history.at(-1).text;
  }
  expect(await closeAndShip("1.4.3", 5)).toContain("That is 20.0%, and fixed means under 1.0%.");
  expect(await closeAndShip("1.4.4", 12)).toContain("That is 8.3%, and fixed means under 1.0%.");
  expect(await closeAndShip("1.4.5", never)).toContain("That is 0%, usually 0%, and clearly under 1.0%.");

  expect((await post("sweeps", {})).json().groups).toMatchObject([
    { getsTask: false, repair: { id, state: "verified" } },
  ]);
  await pass();
  expect((await get("repairs")).repairs).toHaveLength(1);
});

test("the store and the comparison agree on which calls meet a condition", async () => {
  const { runtime, time } = await outbound({});
  const given = [
    { a: [] },
    { a: [{ "b'}": "" }, 1, 2] },
    { a: { c: { "b'}": null } } },
    { a: [[[[1, 2]]]] },
    "0123456789",
    undefined,
  ];
  const labels = { "o\\s": "win'32" };
  await runtime.send(
    given.map((value, n) => ({
      tool: "t",
      status: "ok",
      time: iso(time.now),
      arguments: value,
      ...(n % 2 && { labels }),
    })),
  );
  const { db } = runtime.store;
  const rows = toolCallRows({
    service: "default",
    environment: "default",
    tool: "t",
    model: null,
    errorClass: null,
    groupId: null,
  });
  const described = (await sampleCalls(db, rows, { of: "successes", range: ALL_TIME })).map(describeCall);
  const met = [...new Map(described.flatMap(({ conditions }) => [...conditions])).values()];
  const absent = met.flatMap((one): Condition[] =>
    "test" in one && one.test === "given" ? [{ ...one, test: "absent" }] : [],
  );
  expect(described).toHaveLength(given.length);
  for (const condition of [...met, ...absent]) {
    const inSlice = (await countBySlice(db, rows, [condition], ALL_TIME)).filter((cell) => cell.inSlice);
    expect(sum(inSlice, "calls"), sliceText([condition])).toBe(described.filter(testOf(condition)).length);
  }
});
