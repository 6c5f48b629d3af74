import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "../../src/shared/time.ts";
import { canRunCluster, startCluster } from "./cluster.ts";
import { alertsOf, metric, readiness, startDestinations, startTraffic } from "./traffic.ts";

describe.skipIf(!canRunCluster)("an outage", { timeout: 240_000 }, () => {
  test("of ClickHouse for a minute is ridden out behind Kafka, and answered with 503 without it", async () => {
    const { clickhouse, destinations, start } = await startCluster();
    const own = await startDestinations();
    const alone = { ...own.env, TOOLNINES_KAFKA_BROKERS: "", TOOLNINES_CLICKHOUSE_URL: `${clickhouse.url}/direct` };
    const [buffered, direct] = await Promise.all([start("api,consumer,evaluator"), start("api,evaluator", alone)]);
    const [toBuffered, toDirect] = [
      startTraffic(() => buffered.url, destinations, 1),
      startTraffic(() => direct.url, own, 1),
    ];
    for (const service of [buffered, direct])
      await expect.poll(() => alertsOf(service), { interval: 500 }).toHaveLength(1);

    await clickhouse.kill();
    const backAt = Date.now() + MINUTE_MS;
    await expect
      .poll(() => readiness(direct))
      .toEqual({ status: 503, failing: expect.arrayContaining(["store", "writes"]) });
    expect(await readiness(buffered)).toEqual({ status: 200, failing: expect.arrayContaining(["store"]) });
    expect(await metric(buffered, 'toolnines_healthy{check="store"}')).toBe(0);
    expect((await fetch(`${buffered.url}/api/v1/tools`)).status).toBe(503);
    while (Date.now() < backAt) await toBuffered.goesOn();
    expect(await metric(buffered, "toolnines_kafka_lag_seconds")).toBeGreaterThan(30);

    await clickhouse.start();
    await Promise.all([toBuffered.endsExactly(buffered), toDirect.endsExactly(direct)]);
    expect(toBuffered.refusals).toEqual([]);
    expect(toDirect.refusals).not.toEqual([]);
    for (const service of [buffered, direct])
      await expect.poll(() => readiness(service)).toEqual({ status: 200, failing: [] });
  });

  test("of the broker is answered with 503, and sends that timed out but arrived count once", async () => {
    const { kafka, destinations, start } = await startCluster();
    const service = await start("api,consumer,evaluator");
    const traffic = startTraffic(() => service.url, destinations);
    await expect.poll(() => alertsOf(service), { interval: 500 }).toHaveLength(1);

    kafka.freeze();
    await expect.poll(() => traffic.refusals.length).toBeGreaterThan(0);
    expect(await readiness(service)).toEqual({ status: 503, failing: expect.arrayContaining(["kafka", "writes"]) });
    expect(await metric(service, "toolnines_evaluator_active")).toBe(0);

    kafka.thaw();
    await traffic.goesOn();
    await traffic.endsExactly(service);
    await expect.poll(() => readiness(service)).toEqual({ status: 200, failing: [] });
  });
});
