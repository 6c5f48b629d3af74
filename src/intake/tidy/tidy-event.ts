import type { z } from "zod";
import { eventSchema } from "../../events/event.ts";
import { evalResultSchema } from "../../events/outcomes.ts";
import { toolCallSchema } from "../../events/tool-call.ts";
import { unwrapJson } from "../json/parse-json.ts";
import { isObject, type JsonObject } from "../json/values.ts";
import { fold, targetOf } from "./fields.ts";
import { isAbsent, type Problems, readBoolean, tidyObject } from "./tidy-value.ts";

export const EVENT_TYPES: readonly string[] = eventSchema.options.map(({ shape }) => shape.type.value);

const SCHEMAS = new Map<string, { type: string; schema: z.ZodObject }>(
  eventSchema.options.map((schema) => [fold(schema.shape.type.value), { type: schema.shape.type.value, schema }]),
);

const STATUSES = new Map([
  ...["ok", "success", "succeeded", "successful", "pass", "passed"].map((word) => [word, "ok"] as const),
  ...["error", "err", "errored", "fail", "failed", "failure"].map((word) => [word, "error"] as const),
]);

/** Keys that tell a call's status as true or false, with the status that true means. */
const STATUS_FLAGS: ReadonlyMap<string, "ok" | "error"> = new Map([
  ["success", "ok"],
  ["ok", "ok"],
  ["iserror", "error"],
  ["failed", "error"],
]);

/** The type of an event that states none, if its keys tell. */
export function impliedType(keys: readonly string[]): "tool_call" | "eval_result" | undefined {
  if (keys.some((key) => targetOf(toolCallSchema, key)?.field === "tool")) return "tool_call";
  const fields = keys.map((key) => targetOf(evalResultSchema, key)?.field);
  const isEval = fields.includes("task") && (fields.includes("score") || fields.includes("passed"));
  return isEval ? "eval_result" : undefined;
}

/** An event as people write it, in the form that the schema asks for. */
export function tidyEvent(given: JsonObject): Problems & { tidied: JsonObject } {
  const problems: Problems = { faults: [], warnings: [] };
  const typeKey = "type" in given ? "type" : (Object.keys(given).find((key) => /^\s*type\s*$/i.test(key)) ?? "type");
  // `stored` is what an export adds to each event. Intake works that out again.
  const { [typeKey]: stated, stored: _, ...fields } = given;
  const type = isAbsent(stated) ? (impliedType(Object.keys(fields)) ?? "tool_call") : stated;
  const known = SCHEMAS.get(typeof type === "string" ? fold(type) : "");
  if (!known) return { tidied: given, faults: [`type: expected one of ${EVENT_TYPES.join(", ")}`], warnings: [] };
  const tidied =
    known.schema === toolCallSchema ? tidyToolCall(fields, problems) : tidyObject(known.schema, fields, "", problems);
  tidied.type = known.type;
  return { tidied, ...problems };
}

function tidyToolCall(fields: JsonObject, problems: Problems): JsonObject {
  let flagged: string | undefined;
  for (const key in fields) {
    const folded = fold(key);
    const whenTrue = folded === "error" && typeof fields[key] === "boolean" ? "error" : STATUS_FLAGS.get(folded);
    const flag = whenTrue && readBoolean(fields[key]);
    if (flag !== undefined) {
      flagged = flag === (whenTrue === "ok") ? "ok" : "error";
      fields[key] = undefined;
    } else if (folded === "error") fields[key] = asError(fields[key]);
  }
  const call = tidyObject(toolCallSchema, fields, "", problems);
  const hasError = isObject(call.error) && Object.keys(call.error).length > 0;
  if (typeof call.status === "string") call.status = STATUSES.get(fold(call.status)) ?? call.status;
  call.status ??= flagged ?? (hasError ? "error" : undefined);
  return call;
}

/** An error may be its message alone, or a JavaScript error, whose type is its `name`. */
function asError(value: unknown): unknown {
  const error = unwrapJson(value);
  if (typeof value === "string" && value !== "" && !(isObject(error) && "message" in error)) return { message: value };
  if (!isObject(error) || !("name" in error) || "type" in error) return error;
  const { name, ...rest } = error;
  return { ...rest, type: name };
}
