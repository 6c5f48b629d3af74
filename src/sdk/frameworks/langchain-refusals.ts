import type { ToolFailure } from "../events.ts";

export const SCHEMA_MISMATCH = "Received tool input did not match expected schema";

export const isUnknownTool = (tool: string | undefined, message: string): boolean =>
  message.includes(`Tool "${tool}" not found.`) || message.startsWith(`Error: ${tool} is not a valid tool`);

/** LangChain's own words for a call that it did not start. */
export function causeBeforeRunning(
  tool: string | undefined,
  message: string,
): Pick<ToolFailure, "class" | "message"> | undefined {
  const mismatch = message.indexOf(SCHEMA_MISMATCH);
  // `createAgent` puts the arguments before the cause, and a stack of its own after it.
  if (mismatch >= 0) return { class: "InvalidArguments", message: message.slice(mismatch).split("\n    at ", 1)[0] };
  if (isUnknownTool(tool, message) || message.endsWith(" with ToolInvocationError"))
    return { class: "InvalidArguments" };
  const isRefused = message.startsWith("User rejected the tool call") || message.startsWith("Tool call limit exceeded");
  return isRefused ? { class: "UserAborted" } : undefined;
}
