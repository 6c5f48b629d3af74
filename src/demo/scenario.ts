import type { Event } from "../events/event.ts";
import { simulateExchanges } from "../reasoning/simulate.ts";
import { DAY_MS, floorTo, HOUR_MS, MINUTE_MS, SECOND_MS, type TimeRange } from "../shared/time.ts";
import { createFleet, type Fleet, type SimulatedError } from "../simulate/fleet.ts";
import { simulate, simulateSessions } from "../simulate/traffic.ts";

export const HISTORY_MS = 7 * DAY_MS;

const BAD_RELEASE = "1.4.2";
const CALLS_PER_TURN = 6;
const CALL_PAUSE_MS = 20 * SECOND_MS;
/** Raw model exchanges are slow to make and to reduce, so only the last part of the week has them. */
const EXCHANGES_MS = 30 * HOUR_MS;

function bug(rate: number, type: string, message: string, frames: readonly string[]): SimulatedError {
  const stack = [`${type}: ${message}`, ...frames, "runTool (src/agent/loop.ts:212:24)"].join("\n    at ");
  return { rate, type, message, stack };
}

/** A week in the life of a harness, told backwards from `now`. Nothing here raises an alert: the detectors must. */
function fleetAt(now: number): Fleet {
  const ago = (ms: number): number => floorTo(now - ms, MINUTE_MS);
  return createFleet({
    sessionsPerMinute: 0.8,
    releases: [
      { time: ago(HISTORY_MS + DAY_MS), harnessVersion: "1.3.9" },
      { time: ago(4 * DAY_MS), harnessVersion: "1.4.0", rolloutMs: HOUR_MS },
      { time: ago(3 * DAY_MS), harnessVersion: "1.4.1", rolloutMs: HOUR_MS },
      { time: ago(5 * HOUR_MS), harnessVersion: BAD_RELEASE, rolloutMs: 20 * MINUTE_MS },
    ],
    incidents: [
      {
        from: 0,
        harnessVersion: "1.4.0",
        tool: "write_file",
        error: bug(0.08, "SyntaxError", "Unexpected end of JSON input", ["readCheckpoint (src/tools/write.ts:33:15)"]),
      },
      {
        from: ago(16 * HOUR_MS),
        to: ago(14 * HOUR_MS),
        tool: "codebase_search",
        error: { rate: 0.6, message: "HTTP 529 from the embeddings provider: overloaded" },
      },
      {
        from: 0,
        harnessVersion: BAD_RELEASE,
        tool: "grep",
        model: "gpt-5",
        error: { rate: 0.35, type: "TimeoutError", message: "ripgrep gave no answer within 5000 ms" },
      },
      {
        from: ago(3 * HOUR_MS),
        tool: "edit_file",
        labels: { os: "windows" },
        error: bug(0.5, "TypeError", "Cannot read properties of undefined (reading 'lineEnding')", [
          "normalizeNewlines (src/tools/edit/newlines.ts:48:31)",
          "applyEdit (src/tools/edit/apply.ts:102:18)",
        ]),
      },
    ],
  });
}

/** The bad release also forgets to hand one model its reasoning back. */
function exchangesOf(fleet: Fleet, { from, to }: TimeRange): Event[] {
  return simulateSessions(fleet, { from: from - CALLS_PER_TURN * CALL_PAUSE_MS, to }).flatMap(({ start, fields }) => {
    const times = Array.from({ length: CALLS_PER_TURN }, (_, call) => start + call * CALL_PAUSE_MS);
    const isBroken = fields.harnessVersion === BAD_RELEASE && fields.model.startsWith("claude");
    const cacheBreak =
      fields.model.startsWith("gemini") && fields.labels.os === "linux" ? "tools_reordered" : undefined;
    return simulateExchanges({ ...fields, times, cacheBreak, damage: isBroken ? "dropped" : undefined })
      .filter(({ time = "" }) => from <= Date.parse(time) && Date.parse(time) < to)
      .map((exchange) => ({ ...fields, ...exchange }));
  });
}

/** Gives the events of any range, before `now` or after it. Ranges that adjoin leave nothing out. */
export function demoTraffic(now: number): (range: TimeRange) => Event[] {
  const fleet = fleetAt(now);
  return ({ from, to }) => [
    ...simulate(fleet, { from, to }),
    ...exchangesOf(fleet, { from: Math.max(from, now - EXCHANGES_MS), to }),
  ];
}
