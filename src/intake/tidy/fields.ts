import { z } from "zod";
import { memo } from "../../shared/memo.ts";

/** The same for sessionId, session_id and "Session ID". */
export function fold(name: string): string {
  return folded(name, foldAnew);
}

const foldAnew = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
/** Every row of a table has the same keys. */
const folded = memo<string>(200_000);

/** Other names for a field, folded. A `duration` with no unit is not among them, since it could be seconds. */
const ALIASES: Record<string, readonly string[]> = {
  id: ["eventid", "callid", "toolcallid", "tooluseid"],
  time: ["timestamp", "ts", "datetime", "createdat", "timeutc", "timestamputc"],
  sessionId: ["session", "conversationid"],
  userId: ["user"],
  model: ["modelname", "modelid"],
  environment: ["env"],
  service: ["servicename"],
  tool: ["toolname"],
  status: ["outcome"],
  durationMs: ["latencyms", "elapsedms"],
  arguments: ["args"],
  task: ["taskid", "taskname"],
  inputTokens: ["prompttokens"],
  outputTokens: ["completiontokens"],
};

/** Where a key's value belongs: in a field, or under `inner` in a field that holds an object. */
export interface Target {
  field: string;
  schema: z.core.$ZodType;
  inner?: string;
  isAlias?: boolean;
}

export function unwrapSchema(schema: z.core.$ZodType): z.core.$ZodType {
  const isWrapper =
    schema instanceof z.ZodOptional || schema instanceof z.ZodNullable || schema instanceof z.ZodDefault;
  return isWrapper ? unwrapSchema(schema.unwrap()) : schema;
}

const targetsBySchema = new WeakMap<z.ZodObject, Map<string, Target>>();

function targetsOf(object: z.ZodObject): Map<string, Target> {
  let targets = targetsBySchema.get(object);
  if (targets) return targets;
  targets = new Map();
  for (const [field, wrapped] of Object.entries(object.shape)) {
    const schema = unwrapSchema(wrapped);
    for (const alias of ALIASES[field] ?? []) targets.set(alias, { field, schema, isAlias: true });
    for (const key of [field, fold(field)]) targets.set(key, { field, schema });
    if (!(schema instanceof z.ZodObject)) continue;
    for (const inner of Object.keys(schema.shape)) targets.set(fold(field + inner), { field, schema, inner });
  }
  targetsBySchema.set(object, targets);
  return targets;
}

/** Finds a field under any spelling, and flat keys such as error_message and labels.os. */
export function targetOf(object: z.ZodObject, key: string): Target | undefined {
  const targets = targetsOf(object);
  const target = targets.get(key) ?? targets.get(fold(key));
  if (target) return target;
  const [, prefix = "", inner] = /^\s*([a-z]+)[._: ](.+)$/is.exec(key) ?? [];
  const outer = targets.get(fold(prefix)) ?? targets.get(`${fold(prefix)}s`);
  const holdsKeys = outer && (outer.schema instanceof z.ZodRecord || outer.field === "arguments");
  return holdsKeys && inner ? { field: outer.field, schema: outer.schema, inner: inner.trim() } : undefined;
}
