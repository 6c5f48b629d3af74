import { asObject, asObjects, asText, isObject, type JsonObject } from "../../json/values.ts";
import { parseIfJson } from "../json.ts";

/** The outcome of a call, as LangChain hands it to the model. */
export interface ToolMessage {
  callId: string | undefined;
  content: unknown;
  status: string | undefined;
}

/** From a run's input or output, through a `Command` and a graph's state, to a message. */
const WRAPPER_KEYS = ["output", "input", "update", "messages", "generations", "message"];

/** The messages in a run's input or output: bare, as Python serialises them, or as JavaScript does. */
export function messagesIn(value: unknown): JsonObject[] {
  if (Array.isArray(value)) return value.flatMap(messagesIn);
  if (!isObject(value)) return [];
  const fields = [value, value.data, value.kwargs].find((inner) => isObject(inner) && "content" in inner);
  return isObject(fields) && !("messages" in fields) ? [fields] : WRAPPER_KEYS.flatMap((key) => messagesIn(value[key]));
}

export const isToolMessage = (message: JsonObject): boolean => "tool_call_id" in message;

export const toToolMessage = ({ tool_call_id, content, status }: JsonObject): ToolMessage => ({
  callId: asText(tool_call_id),
  content,
  status: asText(status),
});

/** The message that a tool answered with. A `Command` may hold the whole conversation, with the tool's own last. */
export function returnedMessage(result: unknown): ToolMessage | undefined {
  if (typeof result === "string" && !result.includes("tool_call_id")) return undefined;
  const value = parseIfJson(parseIfJson(result));
  // A tool that returns a conversation, or a list from one, is only reporting on other calls.
  const output = asObject(value).output ?? value;
  const last = isObject(output) && !("messages" in output) ? messagesIn(output).at(-1) : undefined;
  return last && isToolMessage(last) ? toToolMessage(last) : undefined;
}

/** Content is text, or a list of blocks. MCP's results have the same blocks. */
export const textIn = (content: unknown): string | undefined =>
  asText(content) ??
  asText(
    asObjects(content)
      .flatMap(({ text }) => asText(text) ?? [])
      .join("\n"),
  );
