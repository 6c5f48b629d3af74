import type { CommonColumns, EventTable, FailureColumns, Row } from "./rows.ts";
import { instant, nullable, text, textArray, textMap } from "./tsv.ts";

const names = (list: string): string[] => list.trim().split(/\s+/);

export const COMMON = names(`
  time sessionId id parentSessionId userHash service environment model harnessVersion
  experiments labels backfill certainty receivedAt`);

const FAILURE: readonly (keyof FailureColumns)[] = [
  "errorClass",
  "declaredClass",
  "rule",
  "fingerprint",
  "groupId",
  "title",
  "errorMessage",
  "errorType",
  "errorCode",
  "errorStack",
  "arguments",
];
const NO_FAILURE = "\t".repeat(FAILURE.length - 1);

/** The columns of each table, in the order that `encodeRow` writes them. */
export const COLUMNS: Record<EventTable, readonly string[]> = {
  tool_calls: [...COMMON, ...names("tool durationMs resultSize argumentShape program traits"), ...FAILURE],
  model_calls: [
    ...COMMON,
    ...names("durationMs inputTokens cachedInputTokens cacheWriteTokens outputTokens reasoningTokens costUsd"),
    ...names("body digests"),
  ],
  other_events: [...COMMON, "type", "body"],
};

/** One TabSeparated line. Written out by hand because this runs for every event. */
export function encodeRow(row: Row): string {
  const common = encodeCommon(row.common);
  switch (row.table) {
    case "tool_calls":
      return (
        `${common}\t${text(row.tool)}\t${nullable(row.durationMs)}\t${nullable(row.resultSize)}\t` +
        `${text(row.argumentShape)}\t${text(row.program)}\t${textArray(row.traits)}\t${encodeFailure(row.failure)}\n`
      );
    case "model_calls":
      return (
        `${common}\t${nullable(row.durationMs)}\t${nullable(row.inputTokens)}\t${nullable(row.cachedInputTokens)}\t` +
        `${nullable(row.cacheWriteTokens)}\t${nullable(row.outputTokens)}\t${nullable(row.reasoningTokens)}\t` +
        `${nullable(row.costUsd)}\t${text(row.body)}\t${text(row.digests)}\n`
      );
    case "other_events":
      return `${common}\t${text(row.type)}\t${text(row.body)}\n`;
  }
}

export function encodeCommon(row: CommonColumns): string {
  return (
    `${instant(row.time)}\t${text(row.sessionId)}\t${text(row.id)}\t${text(row.parentSessionId)}\t` +
    `${text(row.userHash)}\t${text(row.service)}\t${text(row.environment)}\t${text(row.model)}\t` +
    `${text(row.harnessVersion)}\t${textMap(row.experiments)}\t${textMap(row.labels)}\t` +
    `${row.backfill ? 1 : 0}\t${row.certainty}\t${instant(row.receivedAt)}`
  );
}

function encodeFailure(failure: FailureColumns | null): string {
  return failure ? FAILURE.map((column) => text(failure[column])).join("\t") : NO_FAILURE;
}

/** The rows as one block of lines for each table that gets any. A lone surrogate becomes U+FFFD here. */
export function encodeRows(rows: readonly Row[]): Map<EventTable, Buffer> {
  const lines: Record<EventTable, string> = { tool_calls: "", model_calls: "", other_events: "" };
  for (const row of rows) lines[row.table] += encodeRow(row);
  const tables = Object.keys(lines) as EventTable[];
  return new Map(tables.filter((table) => lines[table]).map((table) => [table, Buffer.from(lines[table])]));
}
