import {
  type CommonColumns,
  EVENT_TABLES,
  type EventTable,
  type FailureColumns,
  type ModelCallRow,
  type OtherEventRow,
  type Row,
  type ToolCallRow,
} from "./rows.ts";
import { flag, instant, layout, nullable, text, textArray, textMap } from "./tsv.ts";

// Rows wait in Kafka in these layouts, so a change of columns or of their order needs a new format there.

export const COMMON = layout<Omit<CommonColumns, "eventIndex">>({
  time: instant,
  sessionId: text,
  id: text,
  parentSessionId: text,
  userHash: text,
  service: text,
  environment: text,
  model: text,
  harnessVersion: text,
  experiments: textMap,
  labels: textMap,
  backfill: flag,
  certainty: nullable,
  receivedAt: instant,
});

type CallOrder = Pick<ToolCallRow, "timeIsEnd" | "arrivalIndex">;

const TOOL_CALL = layout<Omit<ToolCallRow, "table" | "common" | "failure" | keyof CallOrder>>({
  tool: text,
  durationMs: nullable,
  resultSize: nullable,
  argumentShape: text,
  program: text,
  traits: textArray,
});

const FAILURE = layout<FailureColumns>({
  errorClass: text,
  declaredClass: text,
  rule: text,
  fingerprint: text,
  groupId: text,
  title: text,
  errorMessage: text,
  errorType: text,
  errorCode: text,
  errorStack: text,
  arguments: text,
  hidden: flag,
  toolState: text,
});
const NO_FAILURE = FAILURE.columns.map((column) => (column === "hidden" ? flag(false) : "")).join("\t");

const CALL_ORDER = layout<CallOrder>({ timeIsEnd: flag, arrivalIndex: nullable });

const MODEL_CALL = layout<Omit<ModelCallRow, "table" | "common">>({
  durationMs: nullable,
  inputTokens: nullable,
  cachedInputTokens: nullable,
  cacheWriteTokens: nullable,
  outputTokens: nullable,
  reasoningTokens: nullable,
  costUsd: nullable,
  body: text,
  digests: text,
});

const OTHER_EVENT = layout<Omit<OtherEventRow, "table" | "common">>({ type: text, body: text });

export const COLUMNS: Record<EventTable, readonly string[]> = {
  tool_calls: [...COMMON.columns, ...TOOL_CALL.columns, ...FAILURE.columns, ...CALL_ORDER.columns],
  model_calls: [...COMMON.columns, ...MODEL_CALL.columns],
  other_events: [...COMMON.columns, ...OTHER_EVENT.columns],
};

/** One TabSeparated line. */
export function encodeRow(row: Row): string {
  const common = COMMON.encode(row.common);
  switch (row.table) {
    case "tool_calls": {
      const failure = row.failure ? FAILURE.encode(row.failure) : NO_FAILURE;
      return `${common}\t${TOOL_CALL.encode(row)}\t${failure}\t${CALL_ORDER.encode(row)}\n`;
    }
    case "model_calls":
      return `${common}\t${MODEL_CALL.encode(row)}\n`;
    case "other_events":
      return `${common}\t${OTHER_EVENT.encode(row)}\n`;
  }
}

/** Encoded rows of one table. */
export interface Block {
  table: EventTable;
  lines: Buffer;
  /** The `eventIndex` of each line, where it is known. */
  eventIndexes?: readonly number[];
}

/** One block for each table that gets any rows. A lone surrogate becomes U+FFFD here. */
export function encodeRows(rows: readonly Row[]): Block[] {
  return EVENT_TABLES.flatMap((table) => {
    let lines = "";
    const eventIndexes: number[] = [];
    for (const row of rows) {
      if (row.table !== table) continue;
      lines += encodeRow(row);
      eventIndexes.push(row.common.eventIndex ?? 0);
    }
    return lines ? [{ table, lines: Buffer.from(lines), eventIndexes }] : [];
  });
}
