import { expect, test } from "vitest";
import { canRunCluster, startCluster } from "./cluster.ts";
import { alertsOf, metric, type Service, startTraffic } from "./traffic.ts";

const isActive = async (evaluator: Service) => (await metric(evaluator, "toolnines_evaluator_active")) === 1;

test.skipIf(!canRunCluster)(
  "kill -9 of each role, and the rebalances that follow, lose nothing and repeat nothing",
  { timeout: 240_000 },
  async () => {
    const { start, destinations } = await startCluster();
    let api = await start("api");
    const first = await start("evaluator");
    const traffic = startTraffic(() => api.url, destinations);
    await expect.poll(() => isActive(first)).toBe(true);

    // With no consumer yet the incident waits in Kafka, and is found once it arrives.
    await expect.poll(() => metric(first, "toolnines_kafka_lag_messages")).toBeGreaterThan(0);
    expect(await api.list("tools")).toEqual([]);
    const consumer = await start("consumer");
    await expect.poll(() => alertsOf(api), { interval: 500 }).toHaveLength(1);
    const [{ id }] = await alertsOf(api);

    const [second] = await Promise.all([start("evaluator"), start("consumer")]);
    await api.stop("SIGKILL");
    api = await start("api");
    await traffic.goesOn();
    expect(await isActive(second)).toBe(false);

    await Promise.all([consumer.stop("SIGKILL"), first.stop("SIGKILL")]);
    await expect.poll(() => isActive(second), { interval: 500 }).toBe(true);
    await traffic.goesOn();

    await traffic.endsExactly(api);
    await expect.poll(() => metric(second, "toolnines_kafka_lag_messages"), { interval: 500 }).toBe(0);
    expect(await alertsOf(api)).toMatchObject([{ id, resolvedAt: null }]);
    expect((await fetch(`${second.url}/api/v1/tools`)).status).toBe(404);
    expect(await second.stop()).toBe(0);
  },
);
