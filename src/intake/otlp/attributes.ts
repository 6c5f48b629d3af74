import { LIMITS } from "../../events/limits.ts";
import { asObject, asObjects, isObject, type JsonObject } from "../json/values.ts";
import { MAX_VALUE_DEPTH, parseIfJson } from "./json.ts";

/**
 * The attributes of a resource, span or log record. Each reader takes keys in order of preference, and gives the first
 * value that fits, since emitters differ on whether numbers and booleans are sent as text.
 */
export class Attributes {
  readonly #values = new Map<string, unknown>();

  constructor(keyValues: unknown) {
    for (const { key, value } of asObjects(keyValues))
      if (typeof key === "string") this.#values.set(key, plainValue(value));
  }

  keys(): Iterable<string> {
    return this.#values.keys();
  }

  text(...keys: string[]): string | undefined {
    return this.#first(keys, (value) => (typeof value === "object" ? undefined : `${value}`));
  }

  /** Cut to fit, not refused: a model that makes up an endless tool name has still made a call. */
  name(...keys: string[]): string | undefined {
    return this.text(...keys)?.slice(0, LIMITS.nameLength);
  }

  /** A size, count or duration. One that cannot be right is left out, so that the call still counts. */
  quantity(...keys: string[]): number | undefined {
    return this.#first(keys, (value) => (typeof value === "object" ? undefined : asQuantity(Number(value))));
  }

  count(...keys: string[]): number | undefined {
    const quantity = this.quantity(...keys);
    return quantity === undefined ? undefined : Math.round(quantity);
  }

  isTrue(key: string): boolean {
    return this.text(key) === "true";
  }

  isFalse(key: string): boolean {
    return this.text(key) === "false";
  }

  /** As it was sent: text that may hold JSON, or a structured value. */
  raw(...keys: string[]): unknown {
    return this.#first(keys, (value) => value);
  }

  json(...keys: string[]): unknown {
    return parseIfJson(this.raw(...keys));
  }

  #first<Value>(keys: string[], read: (value: unknown) => Value | undefined): Value | undefined {
    for (const key of keys) {
      const value = this.#values.get(key);
      const result = value === undefined || value === "" ? undefined : read(value);
      if (result !== undefined) return result;
    }
    return undefined;
  }
}

export const asQuantity = (value: number): number | undefined =>
  value >= 0 && value <= LIMITS.quantity ? value : undefined;

/** An AnyValue as JSON would have it. Bytes are taken for text, since LangSmith in Python gives its JSON as bytes. */
export function plainValue(any: unknown, depth = 0): unknown {
  if (!isObject(any) || depth >= MAX_VALUE_DEPTH) return undefined;
  // A decoded message inherits a default for every field, and the copy has only those that were sent.
  const { stringValue, boolValue, intValue, doubleValue, arrayValue, kvlistValue, bytesValue } = { ...any };
  if (typeof stringValue === "string") return stringValue;
  if (Buffer.isBuffer(bytesValue)) return bytesValue.toString();
  if (typeof bytesValue === "string") return Buffer.from(bytesValue, "base64").toString();
  if (arrayValue) return valuesOf(arrayValue).map((item) => plainValue(item, depth + 1));
  if (kvlistValue) {
    const entries = valuesOf(kvlistValue).filter(({ key }) => typeof key === "string");
    return Object.fromEntries(entries.map(({ key, value }) => [key, plainValue(value, depth + 1)]));
  }
  const number = intValue ?? doubleValue ?? undefined;
  if (number !== undefined) return toNumber(number);
  return typeof boolValue === "boolean" ? boolValue : undefined;
}

const valuesOf = (list: unknown): JsonObject[] => asObjects(asObject(list).values);

/** A 64-bit integer is text or a number in JSON, and an object of two halves from protobuf. */
export function toNumber(value: unknown): number {
  if (typeof value === "string" || typeof value === "number") return Number(value);
  return isObject(value) && typeof value.toNumber === "function" ? value.toNumber() : Number.NaN;
}
