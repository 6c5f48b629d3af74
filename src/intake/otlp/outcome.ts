import type { ToolError } from "../../events/tool-call.ts";
import { flaggedError } from "../../sdk/results/judge-result.ts";
import { asText } from "../json/values.ts";
import { ownKeys } from "./context.ts";
import type { ParsedSpan } from "./dialects/dialect.ts";
import { parseIfJson } from "./json.ts";
import type { Span } from "./records.ts";

/** LangGraph and Pydantic AI raise these to wait for a person. The call runs again afterwards, and counts then. */
const PAUSES = ["GraphInterrupt", "NodeInterrupt", "GraphDrained", "ApprovalRequired", "CallDeferred"];
/** LangGraph raises this to pass the conversation to another agent, which is what the tool was for. */
const HANDOFF = "ParentCommand";
/** Some instrumentations give no type, only the exception as it prints. */
const PRINTED_CONTROL_FLOW = new RegExp(`^(?:[a-z_.]{1,60}\\.)?(${[...PAUSES, HANDOFF].join("|")})(?:[(:]|$)`, "m");

const CLASS_KEYS = ownKeys("error.class");

/** How a tool's span ended. No error means that it reported success. */
export function outcomeOf(span: Span, parsed: ParsedSpan): { isPaused?: true; error?: ToolError } {
  if (parsed.isPaused) return { isPaused: true };
  const inResult = flaggedError({ tool: parsed.tool ?? span.name, result: parsed.result });
  const returned = parsed.returnedError?.message ? parsed.returnedError : (inResult ?? parsed.returnedError);
  const thrown = parsed.thrownError ?? spanError(span, returned, parsed.result);
  const signal = thrown && controlFlowIn(thrown);
  if (signal) return signal === HANDOFF ? {} : { isPaused: true };
  const error = thrown ?? returned;
  if (!error) return {};
  return { error: { ...error, class: span.attributes.name(...CLASS_KEYS) ?? parsed.errorClass ?? error.class } };
}

function spanError(span: Span, returned: ToolError | undefined, result: unknown): ToolError | undefined {
  const { attributes, exception } = span;
  const errorType = attributes.text("error.type");
  if (!span.hasErrorStatus && errorType === undefined) return undefined;

  const type = exception?.text("exception.type") ?? errorType;
  // Python's SDK writes the status as "Type: message", so the exception's own message comes first.
  const message =
    exception?.text("exception.message") ??
    returned?.message ??
    span.statusMessage ??
    attributes.text("error.message") ??
    asText(parseIfJson(result));
  // For MCP, `error.type` is the JSON-RPC code.
  const code = /^-?\d+$/.test(errorType ?? "") ? errorType : returned?.code;
  return { message, type: type === code ? undefined : type, code, stack: exception?.text("exception.stacktrace") };
}

/** The name of the exception, if it is one that steers a run and is no fault. */
export function controlFlowIn({ type, message = "" }: ToolError): string | undefined {
  const name = type?.slice(type.lastIndexOf(".") + 1);
  if (name === undefined || name === "Error" || name === "Exception") return PRINTED_CONTROL_FLOW.exec(message)?.[1];
  return name === HANDOFF || PAUSES.includes(name) ? name : undefined;
}
