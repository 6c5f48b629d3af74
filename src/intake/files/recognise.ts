import { isObject, type JsonObject } from "../json/values.ts";
import { EVENT_TYPES, impliedType } from "../tidy/tidy-event.ts";

/** Exports often wrap their list in an object. */
const WRAPPER_KEYS = ["events", "data", "items", "records", "rows", "results", "toolCalls", "tool_calls", "calls"];

/** Whether a record is meant as one of our events, valid or not. */
export const isEvent = (record: JsonObject): boolean =>
  EVENT_TYPES.some((type) => type === record.type) || impliedType(Object.keys(record)) !== undefined;

export function wrappedEvents(record: JsonObject): unknown[] | undefined {
  return WRAPPER_KEYS.map((key) => record[key]).find(
    (list): list is unknown[] => Array.isArray(list) && isObject(list[0]) && isEvent(list[0]),
  );
}

/** Why a file that starts so cannot be read at all. */
export function whyUnreadable(head: string, isTable: boolean): string | undefined {
  if (head.slice(0, 12).includes("\0")) {
    return "it is not UTF-8 text. Save a spreadsheet or UTF-16 text as UTF-8, and end a gzipped file's name in .gz";
  }
  if (isTable || head.trim() === "" || /^[ \t]*[[{]/m.test(head)) return undefined;
  return 'it is neither JSON nor a table whose header names a "tool" column, or "task" and "score"';
}
