import {
  type CommonColumns,
  EVENT_TABLES,
  type EventTable,
  type FailureColumns,
  type ModelCallRow,
  type Refusal,
  type Row,
  type ToolCallRow,
} from "./rows.ts";
import { TsvWriter } from "./tsv-writer.ts";

// Rows wait in Kafka in these layouts, so a change of columns or of their order needs a new format there.
// Each function writes the columns above it. They are spelled out, since a loop over names takes three times as long.

export const COMMON_COLUMNS = [
  ...["time", "sessionId", "id", "parentSessionId", "userHash", "service", "environment", "model", "harnessVersion"],
  ...["experiments", "labels", "backfill", "certainty", "receivedAt"],
];

export function writeCommon(out: TsvWriter, common: CommonColumns): void {
  out.instant(common.time);
  out.text(common.sessionId);
  out.text(common.id);
  out.text(common.parentSessionId);
  out.text(common.userHash);
  out.text(common.service);
  out.text(common.environment);
  out.text(common.model);
  out.text(common.harnessVersion);
  out.textMap(common.experiments);
  out.textMap(common.labels);
  out.flag(common.backfill);
  out.number(common.certainty);
  out.instant(common.receivedAt);
}

const FAILURE_COLUMNS = [
  ...["errorClass", "declaredClass", "rule", "fingerprint", "groupId", "title"],
  ...["errorMessage", "errorType", "errorCode", "errorStack", "arguments", "hidden", "toolState"],
];
const NO_FAILURE = FAILURE_COLUMNS.map((column) => (column === "hidden" ? "0\t" : "\t")).join("");

function writeFailure(out: TsvWriter, failure: FailureColumns): void {
  out.text(failure.errorClass);
  out.text(failure.declaredClass);
  out.text(failure.rule);
  out.text(failure.fingerprint);
  out.text(failure.groupId);
  out.text(failure.title);
  out.text(failure.errorMessage);
  out.text(failure.errorType);
  out.text(failure.errorCode);
  out.text(failure.errorStack);
  out.text(failure.arguments);
  out.flag(failure.hidden);
  out.text(failure.toolState);
}

const TOOL_CALL_COLUMNS = [
  ...["tool", "durationMs", "resultSize", "argumentShape", "program", "traits"],
  ...FAILURE_COLUMNS,
  ...["timeIsEnd", "arrivalIndex"],
];

function writeToolCall(out: TsvWriter, call: ToolCallRow): void {
  out.text(call.tool);
  out.number(call.durationMs);
  out.number(call.resultSize);
  out.text(call.argumentShape);
  out.text(call.program);
  out.textArray(call.traits);
  if (call.failure) writeFailure(out, call.failure);
  else out.cells(NO_FAILURE);
  out.flag(call.timeIsEnd);
  out.number(call.arrivalIndex);
}

const MODEL_CALL_COLUMNS = [
  ...["durationMs", "inputTokens", "cachedInputTokens", "cacheWriteTokens", "outputTokens", "reasoningTokens"],
  ...["costUsd", "body", "digests"],
];

function writeModelCall(out: TsvWriter, call: ModelCallRow): void {
  out.number(call.durationMs);
  out.number(call.inputTokens);
  out.number(call.cachedInputTokens);
  out.number(call.cacheWriteTokens);
  out.number(call.outputTokens);
  out.number(call.reasoningTokens);
  out.number(call.costUsd);
  out.text(call.body);
  out.text(call.digests);
}

export const COLUMNS: Record<EventTable, readonly string[]> = {
  tool_calls: [...COMMON_COLUMNS, ...TOOL_CALL_COLUMNS],
  model_calls: [...COMMON_COLUMNS, ...MODEL_CALL_COLUMNS],
  other_events: [...COMMON_COLUMNS, "type", "body"],
};

function writeRow(out: TsvWriter, row: Row): void {
  writeCommon(out, row.common);
  if (row.table === "tool_calls") writeToolCall(out, row);
  else if (row.table === "model_calls") writeModelCall(out, row);
  else {
    out.text(row.type);
    out.text(row.body);
  }
  out.endLine();
}

/** Encoded rows of one table. */
export interface Block {
  table: EventTable;
  lines: Buffer;
  /** The `eventIndex` of each line, where it is known. */
  eventIndexes?: readonly number[];
}

/** Where accepted rows go: the store, or Kafka on the way to it. */
export interface RowSink {
  readonly queuedBytes: number;
  /** Resolves once the rows are durable, but for those that it gives. Rejects with an UnavailableError when they may not be. */
  write(blocks: readonly Block[]): Promise<Refusal[]>;
  close(): Promise<void>;
}

/** Encodes each row as it comes, so that no row outlives its event. */
export class BlockWriter {
  readonly #tables = Object.fromEntries(
    EVENT_TABLES.map((table) => [table, { out: new TsvWriter(), eventIndexes: [] as number[] }]),
  ) as Record<EventTable, { out: TsvWriter; eventIndexes: number[] }>;

  /** Gives the row's place in its table's block. */
  add(row: Row): number {
    const { out, eventIndexes } = this.#tables[row.table];
    writeRow(out, row);
    return eventIndexes.push(row.common.eventIndex ?? 0) - 1;
  }

  /** Gives one block for each table that got any rows, and starts afresh. */
  take(): Block[] {
    return EVENT_TABLES.filter((table) => this.#tables[table].eventIndexes.length > 0).map((table) => {
      const { out, eventIndexes } = this.#tables[table];
      return { table, lines: out.take(), eventIndexes: eventIndexes.splice(0) };
    });
  }
}
