import { truncate } from "../shared/format.ts";
import { memo } from "../shared/memo.ts";
import { type Redact, redactWithin } from "./redact.ts";
import { createSecretFieldTest, withoutCommandSecrets } from "./secrets/fields.ts";
import { REDACTED } from "./secrets.ts";

const KEY_LENGTH = 64;
const SHAPE = { depth: 4, keys: 32, length: 2000 };
const VALUES = { depth: 6, entries: 50, stringLength: 1000, length: 8000 };
/** What an entry takes from the room for values before its text is counted, so that tiny ones are bounded too. */
const ENTRY_COST = 8;

export interface ArgumentCapture {
  /** JSON of the keys, types and sizes, such as `{"path":"string(24)","edits":[{"line":"number"},"+2 more"]}`. */
  shape(value: unknown): string;
  /** JSON of the values, redacted and bounded. */
  values(value: unknown): string;
}

const more = (count: number): string => `+${count} more`;

export function createArgumentCapture(redact: Redact, isSecretKey: (key: string) => boolean): ArgumentCapture {
  const holdsSecret = createSecretFieldTest(isSecretKey);
  const quotedKeys = memo<string>(500_000);
  const safeKey = (key: string): string => truncate(redactWithin(redact, key, 4 * KEY_LENGTH), KEY_LENGTH);
  const quoteKey = (key: string): string => JSON.stringify(safeKey(key));

  // This runs for every call, so it writes the JSON itself and builds no object.
  function shape(value: unknown, depth: number, room: number): string {
    if (typeof value === "string") return `"string(${value.length})"`;
    if (value === null) return '"null"';
    if (typeof value !== "object") return `"${typeof value}"`;
    if (Array.isArray(value)) {
      if (value.length === 0 || depth === 0) return `"array(${value.length})"`;
      return `[${shape(value[0], depth - 1, room)}${value.length > 1 ? `,"${more(value.length - 1)}"` : ""}]`;
    }
    const keys = Object.keys(value);
    if (depth === 0) return `"object(${keys.length})"`;
    let json = "";
    let done = 0;
    for (const key of keys) {
      if (done > 0) json += ",";
      if (done === SHAPE.keys || json.length > room) return `{${json}"…":"${more(keys.length - done)}"}`;
      const inner = (value as Record<string, unknown>)[key];
      json += `${quotedKeys(key, quoteKey)}:${shape(inner, depth - 1, room - json.length)}`;
      done++;
    }
    return `{${json}}`;
  }

  function bounded(value: unknown, depth: number, room: { left: number }): unknown {
    room.left -= ENTRY_COST;
    if (typeof value === "string") {
      // Later arguments get a little even when the earlier ones were long.
      const text = redactWithin(redact, value, Math.max(KEY_LENGTH, Math.min(VALUES.stringLength, room.left / 2) | 0));
      room.left -= text.length;
      return text;
    }
    if (typeof value === "number") {
      room.left -= `${value}`.length;
      return redact(`${value}`) === `${value}` ? value : REDACTED;
    }
    if (typeof value !== "object" || value === null) return value;
    if (depth === 0) return JSON.parse(shape(value, 0, 0));

    // A long list's keys would take many times its own memory.
    const keys = Object.keys(Array.isArray(value) ? value.slice(0, VALUES.entries) : value);
    const count = Array.isArray(value) ? value.length : keys.length;
    const kept: [string, unknown][] = [];
    for (const key of keys) {
      if (kept.length === VALUES.entries || room.left <= 0) break;
      const name = safeKey(key);
      const inner = withoutCommandSecrets((value as Record<string, unknown>)[key], value);
      room.left -= name.length;
      kept.push([name, holdsSecret(value, key) ? REDACTED : bounded(inner, depth - 1, room)]);
    }
    if (kept.length < count) kept.push(["…", more(count - kept.length)]);
    return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
  }

  return {
    shape: (value) => shape(value, SHAPE.depth, SHAPE.length),
    values: (value) => JSON.stringify(bounded(withoutCommandSecrets(value, {}), VALUES.depth, { left: VALUES.length })),
  };
}
