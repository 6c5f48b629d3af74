import type { ToolError } from "../../events/tool-call.ts";
import { asObjects, asText, isObject, type JsonObject } from "../json/values.ts";
import { ownKeys } from "./context.ts";
import { parseIfJson } from "./json.ts";
import type { Span } from "./records.ts";

/** LangGraph and Pydantic AI raise these to wait for a person. The call runs again afterwards, and counts then. */
const PAUSES = ["GraphInterrupt", "NodeInterrupt", "ApprovalRequired", "CallDeferred"];
/** LangGraph raises this to pass the conversation to another agent, which is what the tool was for. */
const HANDOFF = "ParentCommand";
/** Some instrumentations give no type, only the exception as it prints. */
const PRINTED_CONTROL_FLOW = new RegExp(`^(?:[a-z_.]{1,60}\\.)?(${[...PAUSES, HANDOFF].join("|")})[(:]`, "m");

const CLASS_KEYS = ownKeys("error.class");
const EXIT_CODE_KEYS = ["exitCode", "exit_code", "returncode", "returnCode"];
const MAY_BE_FAILURE = new RegExp(`"(?:isError|is_error|error|${EXIT_CODE_KEYS.join("|")})\\\\?"`);

/** How a tool's span ended. No error means that it succeeded. */
export function outcomeOf(span: Span, result: unknown): { isPaused?: true; error?: ToolError | undefined } {
  const { attributes, exception } = span;
  const errorType = attributes.text("error.type");
  const returned = returnedFailure(result);
  if (!span.hasErrorStatus && errorType === undefined) return { error: returned };

  const type = exception?.text("exception.type") ?? errorType;
  // Python's SDK writes the status as "Type: message", so the exception's own message comes first.
  const message =
    exception?.text("exception.message") ??
    returned?.message ??
    span.statusMessage ??
    attributes.text("error.message") ??
    asText(parseIfJson(result));
  const signal = controlFlowIn(type, message);
  if (signal) return signal === HANDOFF ? {} : { isPaused: true };
  // For MCP, `error.type` is the JSON-RPC code.
  const code = /^-?\d+$/.test(errorType ?? "") ? errorType : returned?.code;
  const stack = exception?.text("exception.stacktrace");
  return {
    error: { message, type: type === code ? undefined : type, code, stack, class: attributes.name(...CLASS_KEYS) },
  };
}

function controlFlowIn(type: string | undefined, message = ""): string | undefined {
  const name = type?.slice(type.lastIndexOf(".") + 1);
  if (name === undefined || name === "Error" || name === "Exception") return PRINTED_CONTROL_FLOW.exec(message)?.[1];
  return name === HANDOFF || PAUSES.includes(name) ? name : undefined;
}

/** The failure in a result that the tool returned as if all were well. */
export function returnedFailure(result: unknown): ToolError | undefined {
  if (typeof result === "string" && !MAY_BE_FAILURE.test(result)) return undefined;
  // A tool that returns JSON as text has it encoded twice.
  const value = parseIfJson(parseIfJson(result));
  if (!isObject(value)) return undefined;
  if (value.isError === true || value.is_error === true) return { message: textOf(value) };

  const exitCode = EXIT_CODE_KEYS.map((key) => value[key]).find(Number.isInteger);
  if (exitCode) {
    const output = asText(value.stderr) ?? asText(value.stdout) ?? asText(value.output) ?? "";
    return { message: `Exit code ${exitCode}\n${output}`.trimEnd() };
  }
  // LangChain's ToolMessage: bare, as Python serialises it, or as JavaScript does.
  const message = [value, value.data, value.kwargs].filter(isObject).find((fields) => "tool_call_id" in fields);
  return message?.status === "error" ? { message: textOf(message) } : undefined;
}

function textOf(result: JsonObject): string {
  const blocks = asObjects(result.content).flatMap(({ text }) => asText(text) ?? []);
  const text = asText(blocks.join("\n")) ?? asText(result.content) ?? asText(result.error) ?? asText(result.message);
  return text ?? JSON.stringify(result);
}
