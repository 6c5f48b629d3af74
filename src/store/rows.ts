import type { Scope } from "../events/common.ts";

/** Redacted, classified and ready to store. Text that is absent is empty. */
export interface CommonColumns extends Scope {
  time: number;
  sessionId: string;
  id: string;
  parentSessionId: string;
  userHash: string;
  model: string;
  harnessVersion: string;
  experiments: Record<string, string>;
  labels: Record<string, string>;
  /** Imported history: it feeds baselines and pages nobody. */
  backfill: boolean;
  /** 0 to 255. A more certain copy of an event replaces a less certain one. */
  certainty: number;
  receivedAt: number;
  /** Not stored: the event's place among those that it came with, by which a refusal names it. */
  eventIndex?: number;
}

export interface FailureColumns {
  errorClass: string;
  /** The class that the harness gave, kept so that reclassifying can honour it. */
  declaredClass: string;
  rule: string;
  fingerprint: string;
  groupId: string;
  title: string;
  errorMessage: string;
  errorType: string;
  errorCode: string;
  errorStack: string;
  /** JSON of the argument values. */
  arguments: string;
  /** The source reported success, and the result was an error. */
  hidden: boolean;
  /** JSON of what the tool attached for its reproduction. */
  toolState: string;
}

export interface ToolCallRow {
  table: "tool_calls";
  common: CommonColumns;
  tool: string;
  durationMs: number | null;
  resultSize: number | null;
  /** JSON of the arguments' keys, types and sizes. */
  argumentShape: string;
  /** The program that a shell command runs. */
  program: string;
  /** Names of the habit rules that the arguments matched. */
  traits: readonly string[];
  /** Null for a call that succeeded, which is stored with an empty errorClass. */
  failure: FailureColumns | null;
  /** `time` is when it ended, and not when it began. */
  timeIsEnd: boolean;
  /** Rises with each call that one process takes in. With `receivedAt`, it orders those that have one time. */
  arrivalIndex: number;
}

export interface ModelCallRow {
  table: "model_calls";
  common: CommonColumns;
  durationMs: number | null;
  inputTokens: number | null;
  cachedInputTokens: number | null;
  cacheWriteTokens: number | null;
  outputTokens: number | null;
  reasoningTokens: number | null;
  costUsd: number | null;
  /** JSON of context, toolsOffered and toolsCalled. */
  body: string;
  /** JSON of the reasoning and prefix digests. */
  digests: string;
}

export interface OtherEventRow {
  table: "other_events";
  common: CommonColumns;
  type: string;
  /** JSON of the type's own fields. */
  body: string;
}

export type Row = ToolCallRow | ModelCallRow | OtherEventRow;
export type EventTable = Row["table"];

export const EVENT_TABLES: readonly EventTable[] = ["tool_calls", "model_calls", "other_events"];

/** A valid event that cannot be stored, however often it is sent. */
export interface Refusal {
  /** Its `eventIndex`. */
  index: number;
  reason: string;
}
