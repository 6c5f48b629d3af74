import { z } from "zod";
import { parseJson } from "../sdk/exchange/json.ts";
import { commonFields, name, quantity, wholeQuantity } from "./common.ts";

export const toolErrorSchema = z.strictObject({
  message: z.string().optional(),
  class: z.string().optional(),
  type: z.string().optional(),
  code: z.union([z.string(), z.number()]).optional(),
  stack: z.string().optional(),
});
export type ToolError = z.infer<typeof toolErrorSchema>;

export const toolCallSchema = z.strictObject({
  type: z.literal("tool_call"),
  ...commonFields,
  tool: name,
  status: z.enum(["ok", "error"]),
  durationMs: quantity.optional(),
  arguments: z.unknown().optional(),
  resultSize: wholeQuantity.optional(),
  error: toolErrorSchema.optional(),
});
export type ToolCall = z.infer<typeof toolCallSchema>;

/** Some providers give the arguments as JSON text. Text that does not parse is kept, since that is often the fault. */
export function parseArguments(value: unknown): unknown {
  return typeof value === "string" && value.startsWith("{") ? (parseJson(value) ?? value) : value;
}
