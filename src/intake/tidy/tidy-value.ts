import { z } from "zod";
import { truncate } from "../../shared/format.ts";
import { unwrapJson } from "../json/parse-json.ts";
import { isObject, type JsonObject } from "../json/values.ts";
import { fold, type Target, targetOf, unwrapSchema } from "./fields.ts";
import { NO_VALUE, readNumber } from "./numbers.ts";
import { readTime } from "./times.ts";

export interface Problems {
  /** Why the event must be refused. */
  faults: string[];
  /** What was ignored or assumed. They name no value, so that a file's many events give the same few. */
  warnings: string[];
}

const MAX_WARNINGS = 20;

export const isAbsent = (value: unknown): boolean => value === null || value === undefined || value === "";

export function readBoolean(value: unknown): boolean | undefined {
  const word = typeof value === "object" ? "" : `${value}`.trim().toLowerCase();
  if (["true", "yes", "1"].includes(word)) return true;
  return ["false", "no", "0"].includes(word) ? false : undefined;
}

/** Brings a value as near to what the schema asks as is safe. What cannot be tidied is left for the schema to refuse. */
function tidyValue(schema: z.core.$ZodType, value: unknown, path: string, problems: Problems): unknown {
  if (schema instanceof z.ZodISODateTime) return tidyTime(value, path, problems);
  if (schema instanceof z.ZodString) return isExactAsText(value) ? `${value}` : value;
  if (schema instanceof z.ZodBoolean) return readBoolean(value) ?? value;
  if (schema instanceof z.ZodNumber && typeof value === "string") {
    if (NO_VALUE.test(value.trim())) return undefined;
    const { number, fault } = readNumber(value, schema.format === "safeint");
    if (fault) problems.faults.push(`${path}: ${fault}`);
    return number ?? value;
  }
  if (schema instanceof z.ZodEnum && typeof value === "string") {
    return schema.options.find((option) => fold(`${option}`) === fold(value)) ?? value;
  }
  if (schema instanceof z.ZodObject || schema instanceof z.ZodRecord || schema instanceof z.ZodArray) {
    return tidyCollection(schema, unwrapJson(value), path, problems);
  }
  return value;
}

/** A longer whole number has lost digits in parsing, and two ids would merge. */
function isExactAsText(value: unknown): boolean {
  return typeof value === "boolean" || (typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER);
}

function tidyTime(value: unknown, path: string, problems: Problems): unknown {
  const reading = readTime(value);
  if (reading.fault !== undefined) problems.faults.push(`${path}: ${reading.fault}`);
  else if (!reading.hasZone) problems.warnings.push(`${path} names no zone, and was read as UTC`);
  return reading.iso;
}

function tidyCollection(schema: z.core.$ZodType, value: unknown, path: string, problems: Problems): unknown {
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((entry) => tidyValue(unwrapSchema(schema.element), entry, path, problems));
  }
  if (!isObject(value)) return value;
  if (schema instanceof z.ZodObject) return tidyObject(schema, value, `${path}.`, problems);
  if (!(schema instanceof z.ZodRecord) || schema.valueType instanceof z.ZodUnknown) return value;
  const entries = Object.entries(value).filter(([, entry]) => entry !== null);
  return Object.fromEntries(
    entries.map(([key, entry]) => [key, tidyValue(unwrapSchema(schema.valueType), entry, path, problems)]),
  );
}

export function tidyObject(schema: z.ZodObject, given: JsonObject, prefix: string, problems: Problems): JsonObject {
  const ignore = (key: string, why: string): void => {
    if (problems.warnings.length >= MAX_WARNINGS) return;
    problems.warnings.push(`ignored ${JSON.stringify(truncate(prefix + key, 64))}, ${why}`);
  };
  const fields = new Map<string, { key: string; target: Target; value: unknown }>();
  const flat = new Map<string, { schema: z.core.$ZodType; entries: [string, unknown][] }>();
  for (const key in given) {
    const value = given[key];
    if (isAbsent(value)) continue;
    const target = targetOf(schema, key);
    if (!target) ignore(key, "which is not a known field");
    else if (target.inner !== undefined) {
      const group = flat.get(target.field) ?? { schema: target.schema, entries: [] };
      flat.set(target.field, group);
      group.entries.push([target.inner, value]);
    } else {
      const rival = fields.get(target.field);
      const wins = !rival || key === target.field || (rival.target.isAlias && !target.isAlias);
      if (wins) fields.set(target.field, { key, target, value });
      if (rival && rival.value !== value) ignore(wins ? rival.key : key, `since ${target.field} is given too`);
    }
  }

  const tidied: JsonObject = {};
  for (const [field, { target, value }] of fields) {
    tidied[field] = tidyValue(target.schema, value, prefix + field, problems);
  }
  for (const [field, group] of flat) {
    const [inner, outer = {}] = [
      tidyValue(group.schema, Object.fromEntries(group.entries), prefix + field, problems),
      tidied[field],
    ];
    if (isObject(inner) && isObject(outer)) tidied[field] = { ...inner, ...outer };
  }
  return tidied;
}
