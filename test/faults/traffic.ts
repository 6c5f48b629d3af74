import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import type { serve } from "../support/cli.ts";
import { gitHubStandIn } from "../support/github.ts";
import { slackStandIn } from "../support/slack.ts";

export type Service = Awaited<ReturnType<typeof serve>>;

const BATCH = 50;
/** The mock broker hands a consumer one send at a time, so a backlog of many small ones would take long to clear. */
const PACE_MS = 500;
const BUG = {
  type: "TypeError",
  message: "Cannot read properties of undefined (reading 'lines')",
  stack: "TypeError: Cannot read properties of undefined\n    at applyEdit (/app/src/edit.js:10:3)",
};

export async function startDestinations() {
  const [slack, github] = await Promise.all([slackStandIn(), gitHubStandIn()]);
  return { slack, github, env: { ...slack.env, ...github.env } };
}
type Destinations = Awaited<ReturnType<typeof startDestinations>>;

/** Harnesses with one bug that fails a fifth of their calls. They send a batch again until it is acknowledged. */
export function startTraffic(url: () => string, { slack, github }: Destinations, senders = 2) {
  const refusals: { status: number; retryAfter: string | null }[] = [];
  let [made, acknowledged, isRunning, isAbandoned] = [0, 0, true, false];
  onTestFinished(() => {
    [isRunning, isAbandoned] = [false, true];
  });

  function nextBatch() {
    const calls = Array.from({ length: BATCH }, () => {
      const n = made++;
      const outcome = n % 5 === 0 ? { status: "error", error: BUG } : { status: "ok" };
      return { id: `c${n}`, time: new Date().toISOString(), sessionId: `s${n % 97}`, tool: "edit", ...outcome };
    });
    return JSON.stringify(calls);
  }

  async function isTaken(body: string) {
    const response = await fetch(`${url()}/v1/events`, { method: "POST", body }).catch(() => undefined);
    await response?.arrayBuffer().catch(() => undefined);
    if (response?.ok === false)
      refusals.push({ status: response.status, retryAfter: response.headers.get("retry-after") });
    await sleep(PACE_MS);
    return response?.ok;
  }

  const ended = Array.from({ length: senders }, async () => {
    while (isRunning) {
      const body = nextBatch();
      while (!isAbandoned && !(await isTaken(body)));
      acknowledged += BATCH;
    }
  });

  return {
    refusals,
    /** Resolves once more calls have been acknowledged. */
    async goesOn() {
      const before = acknowledged;
      await expect.poll(() => acknowledged).toBeGreaterThan(before + senders * BATCH);
    },
    /** Stops, and checks what every fault must end with. */
    async endsExactly(service: Service) {
      isRunning = false;
      await Promise.all(ended);
      const counts = [{ calls: made, failures: made / 5 }];
      await expect.poll(() => service.list("tools"), { interval: 500 }).toMatchObject(counts);
      await expect.poll(() => alertsOf(service), { interval: 500 }).toHaveLength(1);
      await expect.poll(() => [slack.threads().length, github.issues.length]).toEqual([1, 1]);
      const isPolite = ({ status, retryAfter }: (typeof refusals)[number]) => [429, 503].includes(status) && retryAfter;
      expect(refusals.filter((refusal) => !isPolite(refusal))).toEqual([]);
    },
  };
}

export async function alertsOf(service: Service) {
  return (await service.list("alerts")).filter(({ kind }: { kind: string }) => kind === "unknown_error_rate");
}

export async function readiness({ url }: Service) {
  const response = await fetch(`${url}/readyz`);
  const { problems } = await response.json();
  return { status: response.status, failing: problems.map(({ check }: { check: string }) => check) };
}

export async function metric({ url }: Service, series: string) {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split("\n");
  return Number(lines.find((line) => line.startsWith(`${series} `))?.split(" ")[1]);
}
