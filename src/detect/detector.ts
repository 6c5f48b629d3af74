import type { Scope } from "../events/common.ts";
import { DAY_MS, MINUTE_MS } from "../shared/time.ts";
import type { UnscopedHabit } from "./habit.ts";
import type { Problem } from "./problem.ts";
import type { ResultSizes } from "./result-sizes.ts";
import type { CommonSettings } from "./settings.ts";

/** In each block a session has one duration for each tool and model: the geometric mean of its calls' durations. */
export const LATENCY_BLOCK_MS = 10 * MINUTE_MS;
/** What has not been seen for this long is let go of, so that names which come and go do not pile up. */
export const FORGOTTEN_AFTER_MS = 14 * DAY_MS;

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
  /** It is past `maxSeries`, so nothing may be kept for it alone. */
  isPastLimit?: boolean;
}

/** What one service and environment did in one minute. */
export interface Minute {
  start: number;
  pairs: PairMinute[];
  /** In the last minute of each latency block: for each tool and model, its sessions by the bucket of their duration. */
  latencies: { tool: string; model: string; sessions: Record<string, number> }[];
  /** In the last minute of each latency block too, for the tools that report a size. */
  resultSizes?: ResultSizes[];
  /** Every call of it was imported. */
  isBackfill: boolean;
  /** toolnines was not running, so a lack of calls says nothing. */
  isDowntime: boolean;
}

export interface Context<Settings = CommonSettings> extends Scope {
  settings: Settings;
  /** The minute may still get events. Nothing may be learned from it. */
  isProvisional: boolean;
}

export interface OpenProblems {
  open: Problem[];
}

/**
 * Finds problems by a fold over the minutes of one service and environment. `Learned` is what normal looks like, and
 * `Current` is what is going on. Both are plain data and Maps, since they are saved in checkpoints. A provisional step
 * gets a copy of `Current` and must leave `Learned` alone.
 */
export interface MinuteDetector<
  Learned = unknown,
  Current extends OpenProblems = OpenProblems,
  Settings = CommonSettings,
> {
  /** Its key in stored checkpoints, where that is not the name of its kind. */
  checkpointKey?: string;
  /** False where events that are still on their way would look like the problem. */
  runsProvisionally: boolean;
  start(): { learned: Learned; current: Current };
  /** Adds to `current.open`, and gives an `end` to the problems there that are over. */
  step(learned: Learned, current: Current, minute: Minute, context: Context<Settings>): void;
  /** What it has learned not to alert on. */
  habits?(learned: Learned, now: number): UnscopedHabit[];
}
