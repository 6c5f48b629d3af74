import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { erasureJob } from "../../src/data/erasure.ts";
import { retentionJob } from "../../src/data/retention.ts";
import { DAY_MS } from "../../src/shared/time.ts";
import { dumpTables, loadTables } from "../../src/store/dump.ts";
import { migrate, SCHEMA_VERSION } from "../../src/store/migrate.ts";
import { openServer } from "../../src/store/server.ts";
import { openStore } from "../../src/store/store.ts";
import { call } from "../support/calls.ts";
import { startClickHouse } from "../support/clickhouse.ts";
import { findProgram } from "../support/programs.ts";
import { testApp } from "../support/runtime.ts";
import { replicatedClickHouse, type Signs } from "./stand-in.ts";

const withJobsStopped = (work: () => Promise<void>) => work();

async function connect(url: string) {
  const db = await openServer({ url });
  onTestFinished(() => db.close());
  return db;
}

async function service(url: string) {
  const { app, runtime } = await testApp({ settings: { store: { clickhouseUrl: url } } });
  const job = erasureJob({ ...runtime, withJobsStopped });
  const post = (url: string, payload: object) => app.inject({ method: "POST", url, payload });
  return {
    runtime,
    post,
    erase: async (sessionId: string) => (await post("/api/v1/erasures", { sessionId })).json().id,
    async stateAfterRun(id: string) {
      await job.run(runtime.time.now);
      return (await app.inject(`/api/v1/erasures/${id}`)).json();
    },
  };
}

const events = (sessionId: string) => [call("c", { sessionId }), { type: "model_call", id: "m", sessionId }];
const SESSIONS = "SELECT arraySort(groupUniqArray(sessionId)) FROM merge('^(tool|model)_calls$')";

describe.skipIf(!findProgram("cc"))("ClickHouse with replicas", () => {
  let upstream: string;
  beforeAll(async () => {
    const folder = mkdtempSync(join(tmpdir(), "toolnines-replicas-"));
    const server = await startClickHouse(folder);
    upstream = server.url;
    return async () => {
      await server.kill();
      rmSync(folder, { recursive: true, force: true });
    };
  });

  test("with one down, a store is migrated and restored, and a start defines only what has changed", async () => {
    const [cluster, target] = [await replicatedClickHouse(upstream), await replicatedClickHouse(upstream)];
    cluster.r2.isUp = target.r2.isUp = false;
    const db = await connect(cluster.url);
    await migrate(db, 1);
    await openStore(db);

    cluster.statements.length = 0;
    await openStore(db);
    expect(cluster.definitions()).toEqual([]);
    await cluster.ask(cluster.r1, "CREATE OR REPLACE VIEW v1_deploys AS SELECT 'as an earlier version wrote it'");
    await openStore(db);
    expect(cluster.definitions()).toEqual([expect.stringMatching(/^CREATE OR REPLACE VIEW v1_deploys /)]);

    await cluster.ask(cluster.r1, "INSERT INTO tool_calls (sessionId) SELECT 'kept'");
    await loadTables(await connect(target.url), SCHEMA_VERSION, dumpTables(db));
    expect(await target.ask(target.r1, SESSIONS)).toBe("['kept']");
  });

  test("with one down, retention goes on, and an erasure stays open across a restart until it is back", async () => {
    const cluster = await replicatedClickHouse(upstream);
    const { r1, r2, ask } = cluster;
    const first = await service(cluster.url);
    await first.runtime.send(events("expired"));
    first.runtime.time.now += 40 * DAY_MS;
    await first.runtime.send([...events("ann"), ...events("bob"), ...events("kept")]);
    await cluster.catchUp(r2);
    r2.isUp = false;

    const ann = await first.erase("ann");
    expect(await first.stateAfterRun(ann)).toMatchObject({ finishedAt: null, events: 2, replicasDown: ["r2"] });
    await retentionJob({ ...first.runtime, withJobsStopped }).run(first.runtime.time.now);
    expect(await ask(r1, SESSIONS)).toBe("['bob','kept']");
    expect(await ask(r2, SESSIONS)).toBe("['ann','bob','expired','kept']");
    await first.runtime.close();

    const second = await service(cluster.url);
    second.runtime.time.now = first.runtime.time.now;
    cluster.statements.length = 0;
    expect(await second.stateAfterRun(ann)).toMatchObject({ finishedAt: null, replicasDown: ["r2"] });
    expect(cluster.statements.filter((sql) => /^(ALTER|OPTIMIZE|KILL)/.test(sql))).toEqual([]);

    // Up is not yet caught up, and meanwhile another erasure is not kept waiting.
    let release = () => {};
    cluster.holdUntil(new Promise<void>((resolve) => (release = resolve)));
    r2.isUp = true;
    const slow = await second.stateAfterRun(ann);
    expect([slow.finishedAt, slow.replicasDown]).toEqual([null, undefined]);
    const bob = await second.erase("bob");
    release();
    // The wait that was under way began before this one's deletions, so it says nothing of them.
    expect(await second.stateAfterRun(bob)).toMatchObject({ finishedAt: null, events: 2 });
    await expect.poll(() => second.stateAfterRun(bob)).toMatchObject({ finishedAt: expect.any(String) });

    expect(await second.stateAfterRun(ann)).toMatchObject({ finishedAt: expect.any(String), events: 2 });
    expect(await ask(r2, SESSIONS)).toBe("['kept']");
    expect(await ask(r2, "SELECT groupArray(body) FROM records")).not.toMatch(/"(ann|bob)"/);
    const mutations = "SELECT groupArray(command) FROM system.mutations WHERE database = currentDatabase()";
    expect(await ask(r1, mutations)).not.toMatch(/ann|bob/);
  });

  test("without a quorum no event is refused, and after a failover an erasure waits for the rows", async () => {
    const cluster = await replicatedClickHouse(upstream);
    const { r2, r3 } = cluster;
    const { runtime, post, erase, stateAfterRun } = await service(cluster.url);
    r2.isUp = r3.isUp = false;
    expect((await post("/v1/events", events("ann"))).statusCode).toBe(503);
    expect((await post("/api/v1/erasures", { sessionId: "ann" })).statusCode).toBe(503);
    r2.isUp = r3.isUp = true;

    await cluster.catchUp(r2);
    await runtime.send(events("ann"));
    cluster.failOver();
    const id = await erase("ann");
    expect(await stateAfterRun(id)).toMatchObject({ finishedAt: null, events: 0 });
    await cluster.catchUp(r2);
    await expect.poll(() => stateAfterRun(id)).toMatchObject({ finishedAt: expect.any(String), events: 2 });
    expect(await cluster.ask(cluster.r1, SESSIONS)).toBe("[]");
  });

  test.for<[string, Signs, boolean]>([
    ["cloud_mode, before any table exists", { databaseEngine: "Replicated", isCloudMode: true }, false],
    ["a Shared database, before any table exists", { databaseEngine: "Shared" }, false],
    ["Shared tables", { tablePrefix: "Shared" }, true],
  ])("behind Cloud's balancer, known by %s, a read sees the write before it", async ([, signs, hasTables]) => {
    const cloud = await replicatedClickHouse(upstream, signs, { balances: true });
    const create = "CREATE TABLE IF NOT EXISTS notes (text String) ENGINE = ReplacingMergeTree ORDER BY text";
    if (hasTables) await cloud.ask(cloud.r1, create);
    const db = await connect(cloud.url);
    await db.command(create);
    await db.insert("notes", ["text"], Buffer.from("saved\n"));
    expect(await db.tuples("SELECT text FROM notes")).toEqual([["saved"]]);
    // Its replicas share their storage, so an erasure has no copies to wait for.
    expect(db.isReplicated).toBe(false);
  });
});
