import type { Scope } from "../events/common.ts";
import { pairKey } from "../shared/maps.ts";
import { DAY_MS, HOUR_MS } from "../shared/time.ts";
import { matchesPattern } from "../shared/wildcard.ts";
import type { LatencyHistogram } from "../store/latency.ts";
import type { AlertRules, DetectedKind, ToolRules } from "./settings.ts";

/** The failed calls of one session with one error. */
export interface Failures {
  errorClass: string;
  groupId: string;
  /** A hash. A subagent counts as its parent. */
  session: number;
  count: number;
}

export interface PairMinute {
  tool: string;
  model: string;
  calls: number;
  failures: Failures[];
}

/** What one service and environment did in one minute. */
export interface Minute {
  start: number;
  pairs: PairMinute[];
  /** In the last minute of each pace block: for each tool, its sessions by their typical duration in the block. */
  paces: { tool: string; sessions: LatencyHistogram }[];
  /** Every call of it was imported. */
  isBackfill: boolean;
  /** toolnines was not running, so a lack of calls says nothing. */
  isBlind: boolean;
}

/** Null spans them all. */
export interface Extent {
  tool: string | null;
  model: string | null;
}

/** What a detector found, in numbers. src/alerts adds the evidence and the words. */
export interface Problem extends Extent {
  kind: DetectedKind;
  errorClass: string | null;
  subject: string | null;
  /** Where it was first seen. Unlike the extent it never changes, so it goes into the alert's id. */
  origin: string;
  since: number;
  firedAt: number;
  /** The end of the last minute that looked bad. */
  until: number;
  /** The figure that it is held against: a share of calls, a duration in ms, or calls a minute. */
  usual: number;
  /** The same figure now, where the stored calls would not give it. */
  seen?: number;
  end: { time: number; reason: EndReason } | null;
}
export type EndReason = "recovered" | "accepted" | "worsened" | "idle" | "retired";

/** With no sign of a problem for this long, too few calls to prove a recovery are no reason to stay open. */
export const IDLE_MS = 6 * HOUR_MS;
/** What has not been seen for this long is let go of, so that names which come and go do not pile up. */
export const FORGOTTEN_AFTER_MS = 14 * DAY_MS;

/** Counted from the alert, since a slow change may be older than this by the time it is found. */
export function isNewNormal({ firedAt }: Problem, now: number, { acceptAfterHours }: AlertRules): boolean {
  return now - firedAt >= acceptAfterHours * HOUR_MS;
}

export interface Context extends Scope {
  rules: AlertRules;
  /** The minute may still get events. Nothing may be learned from it. */
  isProvisional: boolean;
}

/**
 * A pure fold over minutes. `Learned` is what normal looks like, and `Watched` is what is going on; both are plain
 * data and Maps, so that they can be saved. A provisional step gets a copy of `Watched` and must leave `Learned` alone.
 */
export interface Detector<Learned = unknown, Watched extends { open: Problem[] } = { open: Problem[] }> {
  name: string;
  /** False where events that are still on their way would look like the problem. */
  judgesProvisionally: boolean;
  start(): { learned: Learned; watched: Watched };
  /** Adds to `watched.open`, and gives an `end` to the problems there that are over. */
  step(learned: Learned, watched: Watched, minute: Minute, context: Context): void;
}

export function covers(extent: Extent, tool: string, model: string): boolean {
  return (extent.tool ?? tool) === tool && (extent.model ?? model) === model;
}

export function overlaps(a: Extent, b: Extent): boolean {
  const meet = (x: string | null, y: string | null): boolean => x === null || y === null || x === y;
  return meet(a.tool, b.tool) && meet(a.model, b.model);
}

export function rulesForTool(rules: AlertRules, tool: string | null): ToolRules {
  const [, own] = Object.entries(rules.tools).find(([pattern]) => tool !== null && matchesPattern(pattern, tool)) ?? [];
  return { sensitivity: own?.sensitivity ?? rules.sensitivity, unknownRate: own?.unknownRate ?? rules.unknownRate };
}

/** Nats added to a threshold. Two of them make a false alarm about seven times as rare. */
const CAUTION = { low: 4, normal: 0, high: -2 };

export function cautionFor(rules: AlertRules, tool: string | null): number {
  return CAUTION[rulesForTool(rules, tool).sensitivity];
}

type Found = Pick<Problem, "since" | "firedAt" | "usual"> &
  Partial<Pick<Problem, keyof Extent | "errorClass" | "subject">>;

export function newProblem(kind: DetectedKind, found: Found): Problem {
  const { tool = null, model = null, errorClass = null, subject = null, firedAt } = found;
  return { ...found, kind, tool, model, errorClass, subject, origin: pairKey(tool, model), until: firedAt, end: null };
}
