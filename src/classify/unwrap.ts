import { parseJson } from "../sdk/exchange/json.ts";
import { parsePythonLiteral, unescapePython } from "../sdk/results/python-literal.ts";
import { anyOf } from "../shared/pattern.ts";
import { plainText } from "../shared/plain-text.ts";

/** Each layer between the fault and the model adds a wrapper. None has been seen to have this many. */
const MAX_LAYERS = 8;

const TAG = /<\/?(?:tool_use_error|tool_error|error|error_details|error_message|stderr|system|result|output)>/gi;

/** Openings that say only that a tool failed. */
const PREFIX = anyOf(
  "iu",
  /^[\p{Extended_Pictographic}✗✘×]\u{fe0f}?/u,
  /^(?:#{1,3} (?:error|result)\n|---begin error---|\[(?:tool )?error\]:?|\*\*error:?\*\*:?|observation:)/,
  /^(?:(?:tool|mcp|execution|unexpected|internal|unhandled|uncaught|api) ?){0,2}(?:error|exception)(?: occurred)?(?::| -)(?=\s)/,
  /^(?:mcp error|jsonrpc error|rpc error):? -32\d{3}:|^-32\d{3}:/,
  /^(?:[\w.]{1,60}\.)?(?:Mcp|ToolRetry|Tool|ToolExecution|ToolCall|ToolInvocation|AI_ToolExecution|AgentToolExecution)(?:Error|Exception):/,
  /^(?:an? )?(?:unexpected )?(?:error|exception)(?: occurred)? (?:while |when |in |during |from )?(?:executing|calling|running|invoking|execution of) (?:the )?(?:mcp )?(?:tool|function|action|remote method)(?: call)?(?: ["'`(]?[\w.:-]{1,80}["'`)]?)?(?:\. please try again\. error)?:/,
  // LangGraph and smolagents repeat the arguments, which can hold any word.
  /^error (?:when )?(?:executing|invoking) tool \S{1,80} with (?:kwargs|arguments) [\s\S]{0,2000}?(?: with error:|[}'"]:(?= \w{1,40}(?:Error|Exception)))/,
  /^(?:an )?error occurred (?:while )?(?:invoking|executing) ["'`][\w.-]{1,80}["'`][.:]|^tool call error: tool call failed for `[^`\n]{1,120}`/,
  /^calling [\w.-]{1,80} failed with the message:|^i encountered an error while trying to use the tool\. this was the error:/,
  /^failed after \d{1,3} attempts?\. last error:|^(?:execution|tool execution|tool call|request) failed:/,
  /^(?:the )?(?:mcp )?(?:tool|function)(?: ["'`]?[\w.-]{1,80}["'`]?)?(?: call| execution)? (?:failed|error|raised an? (?:error|exception)|returned an error)(?: with(?: the following)? error| for `[^`\n]{1,80}`)?(?::|\n)/,
  /^failed to (?:execute|call|run|invoke) (?:the )?(?:mcp )?tool(?: ["'`]?[\w.-]{1,80}["'`]?)?:/,
  // Codex puts what a script printed before its error.
  /^script failed\n[\s\S]*script error:\n/,
  /^caused by:|^uncaught (?=\w{1,40}Error)/,
);

const ADVICE = /\n\s{0,4}Please fix (?:your mistakes|the error and try again)\.$/;
/** Python's repr of an exception: `ValueError('no rows')`. */
const REPR = /^([A-Z]\w{0,60}(?:Error|Exception))\((["'])([\s\S]*)\2,?\)$/;
/** Reprs that hold more or less than a message: `KeyError('path')`, `TimeoutError()`, `OSError(28, 'No space')`. */
const KEY_REPR = /^([^\n]{0,200}?\bKeyError)\(([^\n]{1,400}?),?\)$/;
const EMPTY_REPR = /^([A-Z]\w{0,60}(?:Error|Exception))\(\)$/;
const ERRNO_REPR =
  /^((?:OS|(?:Connection|File|Permission|Timeout|BrokenPipe|IsA|NotA)\w{0,12})Error)\((-?\d{1,5}), (["'])([^\n]*)\3\)$/;
const TRACEBACK = "Traceback (most recent call last):";
/** LangSmith writes an exception's repr and then its traceback. Pydantic's repr is its list of faults. */
const REPR_BEFORE_TRACEBACK =
  /^([A-Za-z_][\w.]{0,120}\([\s\S]*?\)|<[^\n]{1,400}>|\d{1,3} validation errors? for [\s\S]*?)\s{0,4}(?:\+ Exception Group )?Traceback \(most recent call last\):/;
const RAISED = /^[A-Za-z_][\w.]{0,120}(?::|$)/;

/** The AI SDK repeats the whole value before it says what is wrong with it. */
const VALUE_THEN_FAULT =
  /^([^\n]{0,300}?\bType validation failed[^\n:]{0,200}(?:: "[^\n"]{0,100}"\))?): Value: [\s\S]*?\nError message: ([\s\S]*)$/;
/** Where the JSON broke off, and so what the parser says of it, is chance. */
const UNPARSED_TEXT = /^([^\n]{0,300}?\bJSON parsing failed): Text: /;
/** The first fault in zod's list, which may have been cut short. */
const FIRST_ISSUE = /"path": ?(\[[^\]]{0,400}\]),\s{0,8}"message": ?("(?:[^"\\]|\\.){0,400}")/;
/** zod's faults as sentences, which LangChain passes on: `✖ Invalid input\n  → at query`. */
const FAULT_THEN_FIELD = /^([^\n]{1,200})\n\n✖ ([^\n]{1,300})\n {2}→ at (\S{1,200})/;
/** An error that was made from the text of another has its type twice. */
const REPEATED_TYPE = /\b(\w{1,60}(?:Error|Exception): )(?:(?:Error: |Uncaught )?\1){1,8}/g;

const MESSAGE_KEYS = ["error", "errors", "message", "msg", "errorMessage", "detail", "content", "text", "reason"];
/** An envelope's own message, beside the error that it carries. */
const ONLY_FAILED = /^(?:the )?tool (?:call |execution )?failed\.?$/i;
/** Words of one line, then JSON or a Python dict to the end: `API error (529): {"error": …}`. */
const BODY_AFTER_WORDS = /^([^\n{[]{1,200})([[{]\s{0,8}["'{][\s\S]*[\]}])$/;

/** The error's own words, without the colours, tags, envelopes and openings that were put around them. */
export function unwrap(message: string): string {
  let text = plainText(message).replace(TAG, "").trim();
  for (let layer = 0; layer < MAX_LAYERS; layer++) {
    const inner = plainText(peel(text)).trim();
    if (inner === text || inner === "") break;
    text = inner;
  }
  return text.replace(REPEATED_TYPE, "$1");
}

function peel(text: string): string {
  if (text.startsWith(TRACEBACK)) return raisedIn(text) ?? text;
  const [, repr] = REPR_BEFORE_TRACEBACK.exec(text) ?? [];
  if (repr) return raisedIn(text) ?? repr;
  if (/^[[{"]/.test(text)) {
    const value = parseBody(text);
    return toolErrorIn(value) ?? messageIn(value, MAX_LAYERS) ?? text.replace(PREFIX, "");
  }
  const printed = printedForm(text);
  if (printed) return printed;
  const bare = text.replace(ADVICE, "").replace(PREFIX, "");
  if (bare !== text) return bare;
  const schemaFault = schemaFaultIn(text);
  if (schemaFault) return schemaFault;
  const [, before, body] = BODY_AFTER_WORDS.exec(text) ?? [];
  const value = body && parseBody(body);
  const inBody = messageIn(value, MAX_LAYERS);
  return toolErrorIn(value) ?? (inBody ? before + inBody : text);
}

/** Python's repr of an exception, as a traceback would end with it. */
function printedForm(repr: string): string | undefined {
  const [, lead, key] = KEY_REPR.exec(repr) ?? [];
  if (key) return `${lead}: ${key}`;
  const [, osError, errno, , cause] = ERRNO_REPR.exec(repr) ?? [];
  if (osError) return `${osError}: [Errno ${errno}] ${cause}`;
  const [, type, , words] = REPR.exec(repr) ?? [];
  return words ? `${type}: ${unescapePython(words)}` : EMPTY_REPR.exec(repr)?.[1];
}

export const hasOwnTraceback = (message: string): boolean => REPR_BEFORE_TRACEBACK.test(message);

/** Names the field that is wrong, in place of the value that was sent. */
function schemaFaultIn(text: string): string | undefined {
  const [, lead, fault = ""] = VALUE_THEN_FAULT.exec(text) ?? [];
  if (lead) {
    const [, path, message] = FIRST_ISSUE.exec(fault) ?? [];
    const issues = parseJson(fault) ?? parseJson(`{"path":${path},"message":${message}}`);
    return `${lead}: ${messageIn(issues, MAX_LAYERS) ?? fault}`;
  }
  const [, opening, message, field] = FAULT_THEN_FIELD.exec(text) ?? [];
  if (field) return `${opening}: ${messageIn({ path: [field.replace(/\[\d+\]/g, "")], message }, 1)}`;
  return UNPARSED_TEXT.exec(text)?.[1];
}

function parseBody(text: string): unknown {
  return parseJson(text) ?? parsePythonLiteral(text);
}

/** The OpenAI Agents SDK reports every failure as a fixed phrase with `{tool_name, error}`, at times under `data`. */
function toolErrorIn(value: unknown): string | undefined {
  type Report = { tool_name?: unknown; error?: unknown; data?: Report | null } | null | undefined;
  const report = (value as Report)?.data ?? (value as Report);
  return report?.tool_name && typeof report.error === "string" ? report.error || undefined : undefined;
}

/** The exception that ends a Python traceback, with the lines of its message. */
export function raisedIn(text: string): string | undefined {
  const start = text.lastIndexOf(TRACEBACK);
  if (start < 0) return undefined;
  // An exception group draws a margin beside its members.
  const lines = text
    .slice(start)
    .replace(/^ {0,8}\| /gm, "")
    .split("\n");
  const raised = lines.findIndex((line, index) => index > 0 && RAISED.test(line));
  return raised < 0 ? undefined : lines.slice(raised).join("\n");
}

function messageIn(value: unknown, depth: number): string | undefined {
  if (typeof value === "string") return value || undefined;
  if (typeof value !== "object" || value === null || depth === 0) return undefined;
  if (Array.isArray(value)) return messageIn(value[0], depth - 1);
  const fields = value as Record<string, unknown>;
  const found = MESSAGE_KEYS.flatMap((key) => messageIn(fields[key], depth - 1) ?? []).filter(
    (text, index) => index === 0 || !ONLY_FAILED.test(text),
  );
  if (found.length === 0) return undefined;
  const type = [fields.name, fields.type].find((name) => typeof name === "string" && /[a-z]Error$/.test(name));
  // zod, Valibot and pydantic name the field that is wrong.
  const steps = [fields.path, fields.loc].find(Array.isArray)?.map((step) => step?.key ?? step);
  const place = steps?.filter((step) => typeof step === "string");
  const lead = place?.length ? `Invalid value at "${place.join(".")}"` : (type ?? []);
  return [...new Set([lead, found.slice(0, 2)].flat())].join(": ");
}
