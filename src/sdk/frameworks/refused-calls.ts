import { describeThrown, shorten } from "../errors.ts";
import type { ToolFailure } from "../events.ts";
import { asObject, asObjects, asText, type Json, parseJson } from "../exchange/json.ts";
import type { ToolCall } from "../tools/call.ts";
import { refusalKey, validationFailure } from "./mastra.ts";

export type RefusedCall = [call: Omit<ToolCall, "kind">, error: ToolFailure];

/** The calls that reached no tool: in a step of the AI SDK or Mastra, or in a run of OpenAI Agents. Undefined for anything else. */
export function refusedCallsIn(report: Json): RefusedCall[] | undefined {
  if (Array.isArray(report.newItems)) return inRun(asObjects(report.newItems));
  if (!Array.isArray(report.content)) return undefined;
  const parts = asObjects(report.content);
  return [...parts.flatMap(invalidCall), ...deniedCalls(report), ...refusedByMastra(parts)];
}

const callOf = ({ toolName, toolCallId, input }: Json) => ({
  tool: asText(toolName) ?? "unknown",
  id: asText(toolCallId),
  input,
});

function invalidCall(part: Json): RefusedCall[] {
  if (part.type !== "tool-call" || part.invalid !== true || part.providerExecuted) return [];
  const { type, message } = describeThrown(part.error);
  return [[callOf(part), { class: "InvalidArguments", type, message }]];
}

/** The AI SDK answers denied calls before its first step, and repeats that message in every later one. */
function deniedCalls({ stepNumber, response }: Json): RefusedCall[] {
  const [first] = stepNumber === 0 ? asObjects(asObject(response).messages) : [];
  return asObjects(first?.role === "tool" ? first.content : []).flatMap((part): RefusedCall[] => {
    const message = "The call was not approved";
    return asObject(part.output).type === "execution-denied" ? [[callOf(part), { class: "UserAborted", message }]] : [];
  });
}

/** Known by its words, which may be a tool's result, so a report that repeats them must not count again. */
const refusal = (call: Omit<ToolCall, "kind">, error: ToolFailure): RefusedCall => [
  { ...call, attemptKey: refusalKey(`${call.id}`, error) },
  error,
];

function refusedByMastra(parts: Json[]): RefusedCall[] {
  return parts.flatMap((part): RefusedCall[] => {
    const [call, { type, value }] = [callOf(part), asObject(part.output)];
    if (part.type !== "tool-result") return [];
    const invalid = validationFailure(value);
    if (invalid?.class === "InvalidArguments") return [refusal(call, invalid)];
    const message = type === "error-text" ? (asText(value) ?? "") : "";
    const isRefused = ["not found", "received invalid arguments"].some((words) =>
      message.startsWith(`Tool "${call.tool}" ${words}`),
    );
    return isRefused ? [refusal(call, { class: "InvalidArguments", message: shorten(message) })] : [];
  });
}

const OPENAI_REFUSALS = [
  {
    opening: /^An error occurred while parsing tool arguments\.|^Tool '[^\n]{1,300}' not found\./,
    class: "InvalidArguments",
  },
  { opening: /^Tool execution was not approved\./, class: "UserAborted" },
];

function inRun(items: Json[]): RefusedCall[] {
  const raw = items.map((item) => asObject(item.rawItem));
  const argumentsById = new Map(
    raw.filter(({ type }) => type === "function_call").map((call) => [call.callId, call.arguments]),
  );
  return raw.flatMap(({ type, name, callId, output }): RefusedCall[] => {
    const message = asText(asObject(output).text) ?? "";
    const known = type === "function_call_result" && OPENAI_REFUSALS.find(({ opening }) => opening.test(message));
    if (!known) return [];
    const text = asText(argumentsById.get(callId));
    const call = { tool: asText(name) ?? "unknown", id: asText(callId), input: (text && parseJson(text)) || text };
    return [refusal(call, { class: known.class, message: shorten(message) })];
  });
}
