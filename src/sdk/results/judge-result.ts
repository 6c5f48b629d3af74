import { types } from "node:util";
import { describeThrown, shorten } from "../errors.ts";
import type { ToolFailure } from "../events.ts";
import { asObject, asText, isObject, type Json, parseJson } from "../exchange/json.ts";
import { errorInObject, hasData, payloadOf } from "./error-object.ts";
import { HEAD_LENGTH, isErrorText } from "./error-text.ts";
import { exitCodeOf, flaggedFailure, hasOutput } from "./flagged-failure.ts";
import { originOf, readsFile } from "./origin.ts";
import { parseResult } from "./parse-result.ts";
import { fitsShape, ignoresTool, type ResultRules, type ResultShape, shapesFor, valueAt } from "./rules.ts";

export interface ReturnedCall {
  tool: string;
  result: unknown;
  /** They tell a log that was asked for from an error of the tool. */
  arguments?: unknown;
}

export interface ResultFailure {
  error: ToolFailure;
  /** The result states it, by `isError` or an exit code. Where a source has no status of its own, that is its report. */
  isFlagged: boolean;
  /** One of the user's own shapes found it, which is not second-guessed. */
  isByShape?: boolean;
}

interface Context extends ReturnedCall {
  shapes: readonly ResultShape[];
  /** JSON text is parsed with its middle, however long it is. */
  readsWhole?: boolean;
}

/** MCP's result holds a list, with a block, whose text is JSON, which may be encoded twice. */
const MAX_DEPTH = 6;
const JSON_START = /^\s{0,40}(?:\{\s{0,40}["']|\[\s{0,40}\{\s{0,40}"(?:type|text)"|"[^"])/;
/** Most results are no failure, so JSON text is searched before it is parsed. */
const MAY_FAIL = /error|exception|fail|false|traceback|unable|timed out|exit_?[cs]|return_?code|status|stderr/i;

/** The failure in what a tool returned, if it is one. It reads a bounded part of a result of any size. */
export function judgeResult(call: ReturnedCall, rules: ResultRules = {}): ResultFailure | undefined {
  if (call.result === undefined || call.result === null || ignoresTool(rules, call.tool)) return undefined;
  const { tool, result } = call;
  return judge(result, { tool, result, arguments: call.arguments, shapes: shapesFor(rules, tool) }, 0);
}

/**
 * For a source that has no status of its own: the failure that a result states by a flag or an exit code. That is the
 * source's whole report, and may stand between two long outputs, so all of the result is read.
 */
export function flaggedError(call: ReturnedCall): ToolFailure | undefined {
  const failure = judge(call.result, { ...call, shapes: [], readsWhole: true }, 0);
  return failure?.isFlagged ? failure.error : undefined;
}

const shaped = (error: ToolFailure | undefined): ResultFailure | undefined => error && { error, isFlagged: false };

function judge(value: unknown, context: Context, depth: number): ResultFailure | undefined {
  if (depth > MAX_DEPTH) return undefined;
  const shape = context.shapes.find((candidate) => fitsShape(candidate, value));
  if (shape) return { error: { message: messageOf(value, shape) }, isFlagged: false, isByShape: true };
  if (typeof value === "string") return judgeText(value, context, depth);
  if (Array.isArray(value)) return judgeBlocks(value, context, depth);
  if (!isObject(value) || ArrayBuffer.isView(value)) return undefined;
  return types.isNativeError(value) ? shaped(describeThrown(value)) : judgeObject(value, context, depth);
}

function judgeText(text: string, context: Context, depth: number): ResultFailure | undefined {
  const { tool, arguments: input, shapes, readsWhole } = context;
  if (!JSON_START.test(text)) {
    const isError = isErrorText(text, (firstLine) => originOf(tool, input, "text", firstLine));
    return isError ? shaped({ message: shorten(text).trim() }) : undefined;
  }
  const head = text.slice(0, HEAD_LENGTH);
  const searched = readsWhole ? [text] : [head, text.slice(-HEAD_LENGTH)];
  if (shapes.length === 0 && !searched.some((part) => MAY_FAIL.test(part))) return undefined;
  const failure = judge((readsWhole && parseJson(text)) || parseResult(text), context, depth + 1);
  if (!failure || failure.isByShape) return failure;
  // What a command printed is inside its result, so an exit code around that is the tool's own.
  const isContent = failure.isFlagged
    ? readsFile(tool, input, "json", head)
    : originOf(tool, input, "json", head) === "content";
  return isContent ? undefined : failure;
}

/** Content blocks are an error only if all that they say is one. Any other list is data. */
function judgeBlocks(blocks: readonly unknown[], context: Context, depth: number): ResultFailure | undefined {
  const { type, text } = asObject(blocks[0]);
  const isText = type === "text" || type === "input_text" || type === "output_text";
  return blocks.length === 1 && isText ? judge(text, context, depth + 1) : undefined;
}

function judgeObject(result: Json, context: Context, depth: number): ResultFailure | undefined {
  const stated = exitCodeOf(result);
  // The exit code in the record of a job or a container is data.
  const exitCode =
    stated !== undefined && (hasOutput(result) || !hasData(result, context.arguments)) ? stated : undefined;
  const flagged = flaggedFailure(result, exitCode);
  if (flagged !== undefined) return { error: { message: flagged }, isFlagged: true };
  // A command that exits with 0 has worked, whatever it printed.
  if (stated === 0) return undefined;
  return shaped(errorInObject(result, context.arguments)) ?? judge(payloadOf(result), context, depth + 1);
}

/** No more of a JSON result is kept than its message, or else the field that gave it away. */
function messageOf(value: unknown, { field, messageField }: ResultShape): string {
  if (field === undefined) return shorten(String(value)).trim();
  const stated = (messageField ? [messageField] : ["message", "error"]).map((path) => asText(valueAt(value, path)));
  return shorten(stated.find(Boolean) ?? `${field}: ${valueAt(value, field)}`);
}
