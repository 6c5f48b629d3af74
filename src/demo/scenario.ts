import type { Event } from "../events/event.ts";
import { DAY_MS, floorTo, HOUR_MS, iso, MINUTE_MS, SECOND_MS, type TimeRange } from "../shared/time.ts";
import { simulateExchanges } from "../simulate/conversations.ts";
import { createFleet, type Fleet, type SimulatedError } from "../simulate/fleet.ts";
import { simulate, simulateSessions } from "../simulate/traffic.ts";

export const HISTORY_MS = 7 * DAY_MS;

/**
 * The story is told on one fixed Thursday afternoon and then moved to the present, so that a demo at night or at
 * the weekend has traffic enough for the same alerts.
 */
const STORY_NOW = Date.parse("2026-03-05T17:00:00Z");
const ago = (ms: number): number => STORY_NOW - ms;

/** The last day, which the app opens on, gets most of the events that can be loaded in a few seconds. */
const LATEST_SESSIONS_PER_MINUTE = 1.25;
const DAILY_GROWTH = 2;

/** One release brought it, and the next took it away. */
export const MENDED_BUG = { tool: "write_file", noticedAgoMs: 3.8 * DAY_MS, fixedAgoMs: 3 * DAY_MS };

const BAD_RELEASE = "1.4.2";
const CALLS_PER_TURN = 4;
const CALL_PAUSE_MS = 20 * SECOND_MS;
/** Raw model exchanges are slow to make and to reduce, so only the last part of the week has them. */
const EXCHANGES_MS = 10 * HOUR_MS;

function bug(rate: number, type: string, message: string, frames: readonly string[]): SimulatedError {
  const stack = [`${type}: ${message}`, ...frames, "runTool (src/agent/loop.ts:212:24)"].join("\n    at ");
  return { rate, type, message, stack };
}

/** A week in the life of a harness. Nothing here raises an alert: the detectors must. */
const FLEET = createFleet({
  service: "ide",
  environment: "production",
  releases: [
    { time: ago(HISTORY_MS + DAY_MS), harnessVersion: "1.3.9" },
    { time: ago(4 * DAY_MS), harnessVersion: "1.4.0", rolloutMs: HOUR_MS },
    { time: ago(MENDED_BUG.fixedAgoMs), harnessVersion: "1.4.1", rolloutMs: HOUR_MS },
    { time: ago(5 * HOUR_MS), harnessVersion: BAD_RELEASE, rolloutMs: 20 * MINUTE_MS },
    { time: ago(40 * MINUTE_MS), harnessVersion: "1.4.3", share: 0.2 },
  ],
  incidents: [
    {
      from: 0,
      harnessVersion: "1.4.0",
      tool: MENDED_BUG.tool,
      error: bug(0.2, "SyntaxError", "Unexpected end of JSON input", ["readCheckpoint (src/tools/write.ts:33:15)"]),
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

function storyEvents(range: TimeRange): Event[] {
  const daysLeft = Math.max(0, Math.ceil((STORY_NOW - range.from) / DAY_MS) - 1);
  const fleet = { ...FLEET, sessionsPerMinute: LATEST_SESSIONS_PER_MINUTE / DAILY_GROWTH ** daysLeft };
  return [
    ...simulate(fleet, range),
    ...exchangesOf(fleet, { ...range, from: Math.max(range.from, ago(EXCHANGES_MS)) }),
  ];
}

/** Gives the events of a range, before `now` or after it. */
export function fleetTraffic(now: number): (range: TimeRange) => Event[] {
  const shiftMs = floorTo(now, MINUTE_MS) - STORY_NOW;
  return ({ from, to }) => {
    const events = storyEvents({ from: from - shiftMs, to: to - shiftMs });
    for (const event of events) event.time = iso(Date.parse(event.time ?? "") + shiftMs);
    return events;
  };
}
