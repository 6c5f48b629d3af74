import { z } from "zod";
import { parseJson } from "../sdk/exchange/json.ts";
import { commonFields, name, quantity, wholeQuantity } from "./common.ts";
import { LIMITS } from "./limits.ts";

export const toolErrorSchema = z.strictObject({
  message: z.string().optional().describe("What the tool said, as the model saw it"),
  class: z.string().optional().describe("The error class, if the harness knows it. A valid one wins over every rule."),
  type: z.string().optional().describe("The exception's class"),
  code: z.union([z.string(), z.number()]).optional().describe("An errno, an HTTP status or another code"),
  stack: z.string().optional().describe("Tells bugs with the same message apart"),
});
export type ToolError = z.infer<typeof toolErrorSchema>;

export const toolStateSchema = z.strictObject({
  files: z.record(z.string(), z.string()).optional().describe("The text of small files, by path"),
  values: z.record(z.string(), z.unknown()).optional().describe("Anything else that the failure depends on"),
});
export type ToolState = z.infer<typeof toolStateSchema>;

export const toolCallSchema = z
  .strictObject({
    type: z.literal("tool_call"),
    ...commonFields,
    tool: name.describe("The tool's name"),
    status: z
      .enum(["ok", "error"])
      .describe("Whether the call failed. The `error` of a call that is `ok` is not kept."),
    durationMs: quantity.optional().describe("How long it ran"),
    timeIsEnd: z
      .boolean()
      .optional()
      .describe("True if `time` is when the call ended. By default it is when it began."),
    arguments: z
      .unknown()
      .optional()
      .describe("What the model passed. The setting `captureArguments` says how much is kept."),
    resultSize: wholeQuantity.optional().describe("The result's length in characters. By default that of `result`."),
    result: z
      .unknown()
      .optional()
      .describe("What the tool returned, as text or JSON. It is judged on arrival, and kept only if it is an error."),
    error: toolErrorSchema.optional(),
    hiddenError: toolErrorSchema
      .optional()
      .describe("In place of `result`: the error that the sender found in the result of a call that is `ok`"),
    toolState: toolStateSchema
      .optional()
      .describe("What it takes to make the call fail again. Kept only where the values of the arguments are."),
  })
  .describe("One call of a tool. Send the successes too: rates need both");
export type ToolCall = z.infer<typeof toolCallSchema>;

function hasTooManyParts(json: string): boolean {
  if (json.length <= LIMITS.partsPerEvent) return false;
  const part = /[[{,]/g;
  let parts = 0;
  while (parts <= LIMITS.partsPerEvent && part.test(json)) parts++;
  return parts > LIMITS.partsPerEvent;
}

/**
 * Some providers give the arguments as JSON text. Text that does not parse is kept, since that is often the fault.
 * Text that is too much to parse is left out, since the values under its secret keys could not be redacted.
 */
export function parseArguments(value: unknown): unknown {
  if (typeof value !== "string" || !value.startsWith("{")) return value;
  return hasTooManyParts(value) ? undefined : (parseJson(value) ?? value);
}
