import { MINUTE_KINDS } from "../../src/alerts/minute-detectors.ts";
import type { Minute } from "../../src/detect/detector.ts";
import { LATENCY_BLOCK_MS } from "../../src/detect/detector.ts";
import { newEngineState, openProblems, settle } from "../../src/detect/engine.ts";
import { entryOf } from "../../src/shared/maps.ts";
import { floorTo, HOUR_MS, MINUTE_MS } from "../../src/shared/time.ts";
import { createFleet, type Fleet } from "../../src/simulate/fleet.ts";
import { type SimulatedEvent, simulate } from "../../src/simulate/traffic.ts";
import { settingsWith } from "./examples.ts";

export const MONDAY = Date.UTC(2026, 2, 2);
export const at = (hours: number) => MONDAY + hours * HOUR_MS;
export const minutesAfter = (time: number, hours: number) => (time - at(hours)) / MINUTE_MS;

export const timeouts = (rate: number) => ({ rate, class: "Timeout", message: "No answer within 30000 ms" });
export const bug = (rate: number, message = "Cannot read properties of undefined (reading 'hunks')") => ({
  rate,
  type: "TypeError",
  message,
});

/** Events as the store hands them to the detectors, without a store. */
export function minutesOf(events: readonly SimulatedEvent[]) {
  const minutes = new Map<number, Minute>();
  const minuteAt = (start: number) =>
    entryOf(minutes, start, () => ({ start, pairs: [], latencies: [], isBackfill: false, isDowntime: false }));
  const sessions = new Map<string | undefined, number>();
  const blocks = new Map<number, Map<string, Map<number, number[]>>>();
  for (const event of events) {
    if (event.type !== "tool_call") continue;
    const { tool, model = "", error, durationMs = 0 } = event;
    const time = Date.parse(event.time);
    const session = entryOf(sessions, event.sessionId, () => sessions.size);
    const { pairs } = minuteAt(floorTo(time, MINUTE_MS));
    let pair = pairs.find((one) => one.tool === tool && one.model === model);
    if (!pair) {
      pair = { tool, model, calls: 0, failures: [] };
      pairs.push(pair);
    }
    pair.calls += 1;
    if (error) {
      const groupId = `${tool} ${error.class ?? error.message}`;
      const known = pair.failures.find((one) => one.session === session && one.groupId === groupId);
      if (known) known.count += 1;
      else pair.failures.push({ errorClass: error.class ?? "Unknown", groupId, session, count: 1 });
    }
    const tools = entryOf(blocks, floorTo(time, LATENCY_BLOCK_MS), () => new Map());
    entryOf(
      entryOf(tools, JSON.stringify([tool, model]), () => new Map()),
      session,
      () => [],
    ).push(Math.floor(4 * Math.log2(1 + durationMs)));
  }
  for (const [block, tools] of blocks) {
    for (const [pair, bySession] of tools) {
      const [tool, model] = JSON.parse(pair);
      const votes: Record<string, number> = {};
      for (const buckets of bySession.values()) {
        const vote = Math.round(buckets.reduce((sum, bucket) => sum + bucket) / buckets.length);
        votes[vote] = (votes[vote] ?? 0) + 1;
      }
      minuteAt(block + LATENCY_BLOCK_MS - MINUTE_MS).latencies.push({ tool, model, sessions: votes });
    }
  }
  return minutes;
}

/** Every problem found in the events up to `hours` after Monday began, in the order of firing. */
export function detect(
  events: readonly SimulatedEvent[],
  hours: number,
  { detection = {}, downtime = [] as { from: number; to: number }[] } = {},
) {
  const state = newEngineState(MONDAY);
  const traffic = [{ service: "default", environment: "default", minutes: minutesOf(events) }];
  const ended = settle(state, {
    to: at(hours),
    traffic,
    kinds: MINUTE_KINDS,
    settings: settingsWith(detection),
    downtime,
  });
  return [...ended, ...openProblems(state, MINUTE_KINDS)].sort((a, b) => a.firedAt - b.firedAt);
}

export function fleetEvents(changes: Partial<Fleet>, hours: number) {
  return simulate(createFleet({ sessionsPerMinute: 1.5, ...changes }), { from: MONDAY, to: at(hours) });
}

export function problemsOf(
  kind: string,
  changes: Partial<Fleet>,
  hours: number,
  options?: Parameters<typeof detect>[2],
) {
  return detect(fleetEvents(changes, hours), hours, options).filter((problem) => problem.kind === kind);
}

/** `sessions` sessions that each make `calls` calls of a tool in one minute, of which `failing` fail. */
export function burst({
  hours = 0,
  sessions = 1,
  calls = 1,
  failing = 0,
  tool = "grep",
  error = bug(0) as object,
  durationMs = 100,
}) {
  return Array.from({ length: sessions * calls }, (_, n) => ({
    type: "tool_call" as const,
    id: `burst-${hours}-${n}`,
    time: new Date(at(hours) + n).toISOString(),
    sessionId: `burst-${Math.floor(n / calls)}`,
    tool,
    model: "gpt-5",
    durationMs,
    ...(n % calls < failing
      ? { status: "error" as const, error: { ...error, rate: undefined } }
      : { status: "ok" as const }),
  }));
}
