// What the OpenAI Agents SDK puts in its spans, whichever instrumentation exports them.

import type { Span } from "../records.ts";
import type { ParsedSpan, UntracedCall } from "./dialect.ts";

/** JavaScript's message, then Python's dict as OpenInference and OpenLLMetry print it. */
const NO_SUCH_TOOL =
  /\bTool ([\w.:-]{1,256}) not found in agent |Tool not found(?::|', 'data':) \{'tool_name': '([^']{1,256})'/;

/** OpenInference gives a handoff the kind of a tool. In JavaScript it makes up a tool's name for it too. */
export function isHandoff({ name, attributes }: Span): boolean {
  const tool = attributes.text("tool.name");
  if (name === "handoff") return tool === undefined;
  return name.startsWith("handoff to ") && tool !== name;
}

/** A call to an unknown tool has no span. It ends the run, and each span around it may repeat the error. */
export function unknownToolCalls({ statusMessage }: Span): UntracedCall[] {
  const [, inMessage, inDict] = NO_SUCH_TOOL.exec(statusMessage ?? "") ?? [];
  const tool = inMessage ?? inDict;
  if (!tool) return [];
  const error = { class: "InvalidArguments", type: "ModelBehaviorError", message: `Tool ${tool} not found` };
  return [{ id: undefined, tool, arguments: undefined, error, position: "last", source: "status" }];
}

/** The failures that only a tool's input and output reveal. */
export function readToolFailure(
  { name, statusMessage }: Span,
  input: unknown,
  output: unknown,
): Pick<ParsedSpan, "returnedError" | "thrownError"> {
  if (typeof output !== "string") return {};
  // By default a timeout is the tool's result, on a span that succeeded.
  if (output.startsWith(`Tool '${name}' timed out after `))
    return { returnedError: { class: "Timeout", message: output } };
  if (!statusMessage?.includes("Error details are redacted")) return {};
  // The SDK withholds arguments, but not the output, only when they are invalid.
  const isInvalid = input === undefined || output.startsWith("An error occurred while parsing tool arguments");
  return isInvalid ? { thrownError: { class: "InvalidArguments", message: "The arguments are not valid" } } : {};
}
