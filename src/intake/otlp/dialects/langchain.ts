// What LangChain's runs hold, whether OpenInference or LangSmith exports them.

import { splitJoinedStack } from "../../../classify/joined-stack.ts";
import { raisedIn } from "../../../classify/unwrap.ts";
import type { ToolError } from "../../../events/tool-call.ts";
import { causeBeforeRunning, isUnknownTool, SCHEMA_MISMATCH } from "../../../sdk/frameworks/langchain-refusals.ts";
import { asObject, asObjects, asText, type JsonObject } from "../../json/values.ts";
import { parseIfJson } from "../json.ts";
import { controlFlowIn } from "../outcome.ts";
import type { Span } from "../records.ts";
import type { ParsedSpan, RequestedCall, UntracedCall } from "./dialect.ts";
import { isToolMessage, messagesIn, textIn, toToolMessage } from "./langchain-messages.ts";

/** A run that is neither a model's nor a tool's, such as a node of a graph. */
export interface ChainRun {
  input: unknown;
  output: unknown;
  error: ToolError | undefined;
  /** LangGraph's name for one run of one node, which the chains inside that node share. */
  task: string | undefined;
}

type PendingCall = RequestedCall & { arguments: unknown };

/** More than a model asks for at once. It bounds the work of matching messages to spans. */
const MAX_CALLS_PER_STEP = 256;

const TRACEBACK = "Traceback (most recent call last):";

/** LangChain records an error as one text: in Python its repr and traceback, in JavaScript its message and stack. */
export function splitError(text: string): ToolError {
  const joined = splitJoinedStack(text);
  if (joined) return joined;
  const start = text.indexOf(TRACEBACK);
  if (start < 0) return { message: text };
  const stack = text.slice(start);
  return { message: raisedIn(stack)?.trim() ?? text.slice(0, start), stack };
}

const toCall = ({ id, name, args }: JsonObject): PendingCall => ({
  id: asText(id),
  tool: asText(name),
  arguments: args,
});

/** The calls in a model's answer. Those whose arguments are not JSON are set apart, and no node ever runs them. */
export function readModelOutput(span: Span, output: unknown): Pick<ParsedSpan, "requested" | "untraced"> {
  if (typeof output === "string" && !output.includes('"generations"')) return {};
  const [answer] = messagesIn(parseIfJson(output));
  if (!Array.isArray(answer?.tool_calls)) return {};
  const untraced = asObjects(answer.invalid_tool_calls).map((call, index): UntracedCall => {
    const error = { class: "InvalidArguments", message: asText(call.error) ?? "The arguments are not valid JSON" };
    return { ...toCall(call), error, position: `${span.spanId}:${index}`, source: "response" };
  });
  const requested = [...asObjects(answer.tool_calls).map(toCall), ...untraced];
  // A call's observation is kept for a while, and needs none of the arguments.
  return { requested: requested.map(({ id, tool }) => ({ id, tool })), untraced };
}

/**
 * The failures that a node reports for the calls that it was given. A tool's span starts only once the tool is found,
 * allowed and, in JavaScript, given valid arguments, so for many failures the node's report is all there is.
 */
export function failedCalls(span: Span, { input, output, error, task }: ChainRun): UntracedCall[] {
  const failures = error ? thrownByNode(span, input, error) : answeredByNode(input, output);
  return failures.slice(0, MAX_CALLS_PER_STEP).map(([call, error]) => {
    const cause = causeBeforeRunning(call.tool, error.message ?? "");
    return {
      ...call,
      error: { ...error, ...cause },
      position: task ?? span.spanId,
      source: "node",
      mayHaveRun: !cause,
    };
  });
}

function answeredByNode(input: unknown, output: unknown): [PendingCall, ToolError][] {
  // Most nodes pass on the whole conversation, so it is searched before it is parsed.
  const text = typeof output === "string" ? output : "";
  if (!text.includes("tool_call_id") || !(text.includes('"error"') || text.includes(SCHEMA_MISMATCH))) return [];
  const messages = messagesIn(parseIfJson(output));
  const latest = messages.slice(messages.findLastIndex((message) => "tool_calls" in message) + 1);
  const answers = new Map(
    latest.filter(isToolMessage).map((message) => [message.tool_call_id, toToolMessage(message)]),
  );
  if (answers.size === 0) return [];
  return pendingCalls(parseIfJson(input)).flatMap((call): [PendingCall, ToolError][] => {
    const { status, content } = answers.get(call.id) ?? { status: "success" };
    const message = textIn(content);
    // A middleware that catches an error often leaves the status out.
    const hasFailed = status === "error" || (status === undefined && message?.includes(SCHEMA_MISMATCH));
    return hasFailed ? [[call, { message }]] : [];
  });
}

/** A node that throws names no call, so the error must fit just one. */
function thrownByNode(span: Span, input: unknown, error: ToolError): [PendingCall, ToolError][] {
  if (controlFlowIn(error)) return [];
  const value = parseIfJson(input);
  const calls = pendingCalls(value);
  const named = calls.find((call) => isUnknownTool(call.tool, error.message ?? ""));
  if (named) return [[named, error]];
  // Other nodes, such as one that asks for approval, are given pending calls too.
  const runsTools = span.name === "tools" || sentCall(value) !== undefined;
  const [first] = calls;
  const isMismatch = error.message?.includes(SCHEMA_MISMATCH);
  const fitsOne = isMismatch ? calls.every(({ tool }) => tool === first?.tool) : runsTools && calls.length === 1;
  if (!first || !fitsOne) return [];
  return [[calls.length === 1 ? first : { ...first, arguments: undefined }, error]];
}

/** An agent may send each call to a node of its own: JavaScript's form, then Python's. */
const sentCall = (input: unknown): unknown => asObject(input).lg_tool_call ?? asObject(input).tool_call;

/** The calls of the model's latest message that have no answer yet. */
function pendingCalls(input: unknown): PendingCall[] {
  const sent = sentCall(input);
  if (sent) return [toCall(asObject(sent))];
  const messages = messagesIn(input);
  const latest = messages.findLastIndex((message) => "tool_calls" in message);
  const later = messages.slice(latest + 1);
  // Once the user has spoken again, a call that was left open will not be run.
  if (!later.every(isToolMessage)) return [];
  const answered = new Set(later.map((message) => message.tool_call_id));
  return asObjects(messages[latest]?.tool_calls)
    .filter(({ id }) => !answered.has(id))
    .map(toCall);
}
