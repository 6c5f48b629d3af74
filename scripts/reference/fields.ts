import { z } from "zod";
import { LIMITS } from "../../src/events/limits.ts";
import { formatCount } from "../../src/shared/format.ts";
import { code } from "./markdown.ts";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface Field {
  /** Such as `notify.routes[].to`. NAME stands for a key that the user chooses. */
  path: string;
  schema: JsonSchema;
  isRequired: boolean;
  /** Where an object takes one of several forms, the `type` of the form that has this field. */
  ofType?: string | undefined;
}

/** What users write, before any transform. */
export const inputSchemaOf = (schema: z.ZodType): JsonSchema =>
  z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });

const asSchema = (value: unknown): JsonSchema | undefined =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? (value as JsonSchema) : undefined;

const choicesOf = (schema: JsonSchema): JsonSchema[] => (schema.anyOf ?? schema.oneOf)?.flatMap(choicesOf) ?? [schema];

/** A secret is text, or `{env: NAME}`. */
const isSecret = (schema: JsonSchema): boolean =>
  choicesOf(schema).some(({ properties = {} }) => Object.keys(properties).join() === "env");

/** Every field at any depth. An object that only groups fields is listed if it has a description of its own. */
export function fieldsOf(schema: JsonSchema, prefix = ""): Field[] {
  if (isSecret(schema)) return [];
  const choices = choicesOf(schema);
  return choices.flatMap((choice) => {
    const [items, values] = [asSchema(choice.items), asSchema(choice.additionalProperties)];
    if (items) return fieldsOf(items, `${prefix}[]`);
    if (!choice.properties) return values ? fieldsOf(values, `${prefix}.NAME`) : [];
    const type = choices.length > 1 ? asSchema(choice.properties.type)?.const : undefined;
    return Object.entries(choice.properties).flatMap(([key, value]) => {
      const field = {
        path: prefix ? `${prefix}.${key}` : key,
        schema: asSchema(value) ?? {},
        isRequired: choice.required?.includes(key) ?? false,
        ofType: key === "type" ? undefined : type?.toString(),
      };
      const isListed = !field.schema.properties || field.schema.description;
      return [...(isListed ? [field] : []), ...fieldsOf(field.schema, field.path)];
    });
  });
}

const formatNumber = (value: number): string => (Number.isInteger(value) ? formatCount(value) : String(value));

function rangeOf({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: JsonSchema): string {
  // Bounds this large only catch mistakes, and the page of limits states them once.
  const max = maximum !== undefined && maximum < LIMITS.quantity ? maximum : undefined;
  const min = minimum !== undefined && minimum > -LIMITS.quantity ? minimum : undefined;
  if (min !== undefined && max !== undefined) return `${formatNumber(min)} to ${formatNumber(max)}`;
  const bounds = [
    min !== undefined && `at least ${formatNumber(min)}`,
    typeof exclusiveMinimum === "number" && `above ${formatNumber(exclusiveMinimum)}`,
    max !== undefined && `at most ${formatNumber(max)}`,
    typeof exclusiveMaximum === "number" && `below ${formatNumber(exclusiveMaximum)}`,
  ];
  return bounds.filter(Boolean).join(" and ");
}

const FORMATS: Record<string, string> = { uri: "URL", "date-time": "ISO time", date: "date" };

function typeOfChoice(schema: JsonSchema): string {
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => code(String(value))).join(", ");
  switch (schema.type) {
    case "string":
      return FORMATS[schema.format ?? ""] ?? "text";
    case "integer":
    case "number":
      return [schema.type, rangeOf(schema)].filter(Boolean).join(", ");
    case "array": {
      const items = asSchema(schema.items) ?? {};
      return items.enum || items.type === "string" ? `list of ${typeOf(items)}` : "list";
    }
    case "object": {
      const keys = asSchema(schema.propertyNames);
      const entry = asSchema(schema.additionalProperties);
      if (schema.properties || !entry?.type) return "object";
      return `map${keys?.enum ? ` from ${typeOf(keys)}` : ""} to ${typeOf(entry)}`;
    }
    default:
      return [schema.type ?? "any JSON"].flat().join(" or ").replace("string", "text");
  }
}

export function typeOf(schema: JsonSchema): string {
  if (isSecret(schema)) return "secret";
  const types = [...new Set(choicesOf(schema).map(typeOfChoice))];
  // A switch takes text only so that an environment variable can set it.
  if (types.join(" or ") === "boolean or text") return "boolean";
  return types.length === 2 && types[1] === `list of ${types[0]}` ? `one or a ${types[1]}` : types.join(" or ");
}

/** Nothing for an empty list or object, which is the same as no value. */
export function formatDefault(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return value === undefined || ["", "[]", "{}"].includes(text) ? "" : code(text);
}
