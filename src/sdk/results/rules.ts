import { isObject } from "../exchange/json.ts";
import { matchesPattern } from "../wildcard.ts";

/** A form in which a tool returns its errors. In patterns, `*` stands for any text. */
export interface ResultShape {
  /** A pattern for the tools that it applies to. By default all. */
  tool?: string | undefined;
  /** A pattern for the first line of a result that is text, or for the value of `field`. */
  matches: string | number | boolean;
  /** The dotted path of a field, for a result that is JSON. */
  field?: string | undefined;
  /** The dotted path of the field that holds the error's message. */
  messageField?: string | undefined;
}

/** What users add to the built-in judgement of results. */
export interface ResultRules {
  shapes?: readonly ResultShape[] | undefined;
  /** Patterns for the tools whose results are never hidden failures. */
  ignoreTools?: readonly string[] | undefined;
}

export function ignoresTool({ ignoreTools = [] }: ResultRules, tool: string): boolean {
  return ignoreTools.some((pattern) => matchesPattern(pattern, tool));
}

export function shapesFor({ shapes = [] }: ResultRules, tool: string): readonly ResultShape[] {
  return shapes.filter((shape) => matchesPattern(shape.tool ?? "*", tool));
}

export function valueAt(value: unknown, path: string): unknown {
  return path.split(".").reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), value);
}

const MAX_MATCHED_LENGTH = 1000;

/** Text is matched by its first line, and a number or a boolean as JSON writes it. */
export function fitsShape({ field, matches }: ResultShape, result: unknown): boolean {
  const value = field === undefined ? result : valueAt(result, field);
  if (typeof value !== "string" && typeof value !== "number" && typeof value !== "boolean") return false;
  const [line = ""] = String(value).slice(0, MAX_MATCHED_LENGTH).trimStart().split("\n", 1);
  return line !== "" && matchesPattern(String(matches), line.trimEnd());
}
