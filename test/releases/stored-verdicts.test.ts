import { expect, test, vi } from "vitest";
import { alertJobs } from "../../src/alerts/jobs.ts";
import { STORED_VERDICT } from "../../src/model/stored-verdict.ts";
import { releaseJobs } from "../../src/releases/jobs.ts";
import { findRelease, listReleases } from "../../src/releases/releases.ts";
import { ALL_TIME, DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { put } from "../../src/store/records.ts";
import { expire } from "../../src/store/retention.ts";
import { START, testApp, testRuntime } from "../support/runtime.ts";

const TIMEOUT = { status: "error", error: { class: "Timeout", message: "no answer" } };

/** Sessions over half an hour. Every other one is on the canary. */
const sessions = (count: number, calls: number, name: string, ofCanary = {}) =>
  Array.from({ length: count * calls }, (_, n) => {
    const session = Math.floor(n / calls);
    return {
      ...{ id: `${n}`, sessionId: `${name}-${session}`, tool: "grep", status: "ok" },
      time: iso(START + Math.floor((session / count) * 30 * MINUTE_MS)),
      harnessVersion: session % 2 === 1 ? "1.1" : "1.0",
      ...(session % 2 === 1 && ofCanary),
    };
  });

async function runJob(runtime) {
  const [job] = releaseJobs(runtime);
  for (let run = 0; run < 3; run++) await job.run(runtime.time.now);
  return runtime.store.records.list(STORED_VERDICT);
}

test("a page may take a stored verdict and is told its age, and a pipeline never gets an old one", async () => {
  const now = START + 35 * MINUTE_MS;
  const { app, runtime } = await testApp({ now });
  const get = async (url: string) => (await app.inject(`/api/v1/${url}`)).json();
  const onPage = async (seconds = 900) => (await get(`releases?version=1.1&maxAgeSeconds=${seconds}`)).releases[0];

  await runtime.send(sessions(100, 10, "first"));
  expect(await runJob(runtime)).toEqual([]);
  await runtime.send(sessions(2000, 10, "good"));
  expect(await runJob(runtime)).toHaveLength(2);
  expect(await onPage()).toMatchObject({ verdict: "promote", asOf: null });

  runtime.time.now += MINUTE_MS;
  await runtime.send(sessions(2, 1, "late"));
  await runJob(runtime);
  expect(await onPage()).toMatchObject({ verdict: "promote", asOf: iso(now), isFinal: false });
  expect(await onPage(30)).toMatchObject({ verdict: "promote", asOf: null });

  await runtime.send(sessions(300, 5, "bad", TIMEOUT));
  expect(await onPage()).toMatchObject({ verdict: "promote", asOf: iso(now) });
  expect(await get("releases/1.1")).toMatchObject({ verdict: "roll_back", asOf: null });
  await runtime.send(sessions(2, 1, "later"));
  expect(await onPage()).toMatchObject({ verdict: "roll_back" });
});

test("a stored verdict is dropped for an alert that came since, and for being unreadable", async () => {
  const { app, runtime } = await testApp({ now: START + 35 * MINUTE_MS });
  const onPage = async () => (await app.inject("/api/v1/releases?version=1.1&maxAgeSeconds=900")).json().releases[0];
  await runtime.send(sessions(2000, 10, "good"));
  const stored = await runJob(runtime);
  await runtime.send(sessions(300, 5, "bad", TIMEOUT));
  for (const job of alertJobs(runtime)) await job.run(runtime.time.now);
  expect(await onPage()).toMatchObject({ verdict: "roll_back" });

  await runtime.store.records.saveAll(stored.map((one) => put(STORED_VERDICT, { ...one, judgement: {} })));
  await runtime.send(sessions(2, 1, "late"));
  expect(await onPage()).toMatchObject({ verdict: "roll_back", asOf: null });
  expect((await runJob(runtime)).map(({ judgement }) => judgement.verdict).sort()).toEqual(["roll_back", "too_early"]);
});

test("releases that keep getting calls take turns", async () => {
  const runtime = await testRuntime({ now: START + 35 * MINUTE_MS });
  const [job] = releaseJobs(runtime);
  await runtime.send(sessions(2000, 10, "good"));
  for (const name of ["late", "later"]) {
    await job.run(runtime.time.now);
    await runtime.send(sessions(2, 1, name));
    runtime.time.now += 10 * MINUTE_MS;
  }
  expect(await runtime.store.records.list(STORED_VERDICT)).toHaveLength(2);
});

test("a stored verdict outlasts a restart, but not a change of the margins or its calls' expiry", async () => {
  const now = START + HOUR_MS;
  const first = await testRuntime({ now });
  await first.send(sessions(2000, 10, "good"));
  await runJob(first);
  const judged = await listReleases(first, ALL_TIME);
  await first.close();

  const second = await testRuntime({ now, folder: first.folder });
  const reads = vi.spyOn(second.store.db, "tuples");
  expect(await listReleases(second, ALL_TIME)).toEqual(judged);
  expect(reads.mock.calls.filter(([sql]) => sql.includes("FROM tool_calls"))).toEqual([]);
  await second.close();

  const strict = await testRuntime({
    now,
    folder: first.folder,
    settings: { releases: { margins: { failures: 0.0001 } } },
  });
  expect([judged[0].verdict, (await findRelease(strict, "1.1", {})).verdict]).toEqual(["promote", "too_early"]);
  await expire(strict.store, { rawDays: 30, rollupMonths: 13 }, now + 32 * DAY_MS);
  expect(await strict.store.records.list(STORED_VERDICT)).toEqual([]);
});
