import { z } from "zod";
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
