import type { ToolError } from "../../../events/tool-call.ts";
import { asObjects, asText, type JsonObject } from "../../json/values.ts";
import { parseIfJson } from "../json.ts";
import type { RequestedCall, UntracedCall } from "./dialect.ts";

/** How one convention writes tool calls and their results into a conversation's messages. */
export interface MessageFormat {
  callsIn(message: JsonObject): (RequestedCall & { arguments: unknown })[];
  resultsIn(message: JsonObject): { id: string | undefined; text: unknown; denial?: JsonObject | undefined }[];
}

const INVALID_INPUT = "Invalid input for tool ";
const NO_SUCH_TOOL = "Model tried to call unavailable tool ";
const PYDANTIC_NO_SUCH_TOOL = "Unknown tool name: ";
const PYDANTIC_DENIAL = "The tool call was denied.";
/** Prompts are long and nearly all hold no such call, so they are searched before they are parsed. */
const MARKERS = [INVALID_INPUT, NO_SUCH_TOOL, 'denied"', PYDANTIC_NO_SUCH_TOOL, PYDANTIC_DENIAL];

/**
 * The AI SDK makes no span for a call with invalid input, for an unknown tool or for a call that was denied, and
 * Pydantic AI none for the last two. Every step repeats the whole history, so only what follows the model's
 * latest message is new.
 */
export function untracedCalls(prompt: unknown, format: MessageFormat): UntracedCall[] | undefined {
  if (typeof prompt === "string" && !MARKERS.some((marker) => prompt.includes(marker))) return undefined;
  const messages = asObjects(parseIfJson(prompt));
  const latest = messages.findLastIndex(({ role }) => role === "assistant");
  const calls = new Map(format.callsIn(messages[latest] ?? {}).map((call) => [call.id, call]));
  const results = messages.slice(latest + 1).flatMap(format.resultsIn);
  return results.flatMap(({ id, text, denial }, index) => {
    const call = calls.get(id);
    calls.delete(id);
    const error = denial ? denied(denial) : refusal(asText(text) ?? "", call?.tool);
    return call && error ? [{ ...call, error, position: latest + 1 + index, source: "prompt" as const }] : [];
  });
}

function denied({ reason }: JsonObject): ToolError {
  return { class: "UserAborted", message: `The call was not approved. ${asText(reason) ?? ""}`.trimEnd() };
}

/** A tool that runs an agent may pass on the same words about another tool, so the name must be the call's own. */
function refusal(text: string, tool: string | undefined): ToolError | undefined {
  const message = text.replace(/^AI_(InvalidToolInput|NoSuchTool)Error: /, "");
  if (message.startsWith(`${INVALID_INPUT}${tool}:`)) return { message, type: "AI_InvalidToolInputError" };
  if (message.startsWith(`${NO_SUCH_TOOL}'${tool}'`)) return { message, type: "AI_NoSuchToolError" };
  if (message.startsWith(`${PYDANTIC_NO_SUCH_TOOL}'${tool}'`)) return { message, class: "InvalidArguments" };
  return message === PYDANTIC_DENIAL ? { message, class: "UserAborted" } : undefined;
}
