import { LIMITS } from "../../events/limits.ts";
import type { ModelCall, Usage } from "../../events/model-call.ts";
import type { ToolCall } from "../../events/tool-call.ts";
import { stableId } from "../../shared/digest.ts";
import { iso } from "../../shared/time.ts";
import { asQuantity } from "./attributes.ts";
import { readContext } from "./context.ts";
import { applyDefaults } from "./defaults.ts";
import type { ParsedSpan, UntracedCall } from "./dialects/dialect.ts";
import { SPAN_DIALECTS } from "./dialects/dialects.ts";
import { returnedMessage, textIn } from "./dialects/langchain-messages.ts";
import { parseIfJson } from "./json.ts";
import type { Context, Observation } from "./observation.ts";
import { outcomeOf } from "./outcome.ts";
import type { Span } from "./records.ts";

/** What a span shows by the general conventions. One that follows none of them is a link. */
export function spanObservations(span: Span): Observation[] {
  const parsed = readSpan(span);
  const context = readContext(span);
  // Release 0.1.0 did not read LangSmith's thread, and imported these calls with their trace as the session.
  if ([...span.attributes.keys()].some((key) => key.startsWith("langsmith.metadata."))) {
    context.formerSessionId = span.traceId;
  }
  const link: Observation = {
    traceKey: span.traceId,
    key: span.spanId,
    parent: span.parentId,
    role: "link",
    isSpan: true,
    start: span.start,
    context,
  };
  if (!parsed) return [link];
  const { role, model } = parsed;
  const untraced = (parsed.untraced ?? []).map((call) => untracedObservation(span, call, context, model));
  if (role === "tool") return [Object.assign(link, { role, model }, toolObservation(span, parsed, context))];
  if (role !== "model") return [Object.assign(link, { role, model }), ...untraced];
  const references = parsed.requested?.map(({ id }) => id);
  // The calls in its prompt come first, as they were made before it began.
  return [...untraced, Object.assign(link, { role, model, references, event: modelCall(span, parsed, context) })];
}

function toolObservation(span: Span, parsed: ParsedSpan, context: Context): Partial<Observation> {
  const { callId, isMcp } = parsed;
  const message = returnedMessage(parsed.result);
  if (message) parsed.result = message.content;
  if (message?.status === "error") parsed.returnedError = { message: textIn(message.content) };
  // The message's id is no identity: a tool that another tool calls is given the outer call's.
  return { event: toolCall(span, parsed, context), callId, isMcp, references: [callId, message?.callId] };
}

function untracedObservation(span: Span, call: UntracedCall, context: Context, model: string | undefined): Observation {
  const { source, id: callId, mayHaveRun } = call;
  const event = untracedCall(span, call, context);
  return {
    traceKey: span.traceId,
    key: `untraced:${event.id}`,
    parent: source === "node" || source === "status" ? span.spanId : span.parentId,
    role: "tool",
    isSpan: true,
    start: source === "status" ? span.end : span.start,
    context,
    event,
    callId,
    references: [callId],
    model: source === "response" ? model : undefined,
    likelyModel: model,
    isNodeReport: source === "node",
    mayHaveRun,
  };
}

function readSpan(span: Span): ParsedSpan | undefined {
  let merged: ParsedSpan | undefined;
  for (const dialect of SPAN_DIALECTS) {
    const parsed = dialect(span);
    if (!merged) merged = parsed;
    else if (parsed?.role === merged.role) {
      merged.usage = applyDefaults(merged.usage ?? {}, parsed.usage);
      applyDefaults(merged, parsed);
    }
  }
  return merged;
}

const sessionOf = (span: Span, context: Context): string => context.sessionId ?? span.traceId;
const durationOf = ({ start, end }: Span): number | undefined => asQuantity(Math.round((end - start) * 1000) / 1000);
const truncateName = (name: string | undefined): string | undefined => name?.slice(0, LIMITS.nameLength);

/**
 * A call's own id lets two instrumentations, or the SDK and a span, agree that they saw one call. But some providers
 * number the calls of each response from zero, or give the tool's name, so it serves only when it looks random.
 */
function uniqueId(callId: string | undefined, tool: string): string | undefined {
  return /[a-z\d]{12}/i.test(callId?.replace(tool, " ") ?? "") ? truncateName(callId) : undefined;
}

function toolCall(span: Span, parsed: ParsedSpan, context: Context): ToolCall | undefined {
  const { result } = parsed;
  const { isPaused, error } = outcomeOf(span, parsed);
  if (isPaused) return undefined;
  const tool = truncateName(parsed.tool ?? span.name) ?? "";
  const event: ToolCall = {
    type: "tool_call",
    timeIsEnd: true,
    sessionId: sessionOf(span, context),
    id: uniqueId(parsed.callId, tool) ?? span.spanId,
    time: iso(span.end),
    tool,
    status: error ? "error" : "ok",
    durationMs: durationOf(span),
    arguments: parseIfJson(parsed.arguments),
    resultSize:
      result === undefined ? undefined : (typeof result === "string" ? result : JSON.stringify(result)).length,
    // A handoff to another agent has no result of its own to judge.
    result: error || span.hasErrorStatus ? undefined : result,
    error,
  };
  return applyDefaults(event, context);
}

/** Its id does not depend on the span, since a retried request reveals the same call again. */
function untracedCall(span: Span, call: UntracedCall, context: Context): ToolCall {
  const tool = truncateName(call.tool) ?? "";
  const event: ToolCall = {
    type: "tool_call",
    sessionId: sessionOf(span, context),
    id: uniqueId(call.id, tool) ?? stableId(span.traceId, call.position, call.id ?? null, tool),
    time: iso(call.source === "prompt" ? span.start : span.end),
    tool,
    status: "error",
    arguments: parseIfJson(call.arguments),
    error: call.error,
  };
  return applyDefaults(event, context);
}

function modelCall(span: Span, parsed: ParsedSpan, context: Context): ModelCall | undefined {
  const usage = withCacheInInput(parsed.usage ?? {});
  // A request that failed used no tokens and made no calls.
  if ((span.hasErrorStatus || parsed.thrownError) && usage.inputTokens === undefined) return undefined;
  const event: ModelCall = {
    type: "model_call",
    sessionId: sessionOf(span, context),
    id: span.spanId,
    time: iso(span.end),
    durationMs: durationOf(span),
    usage,
    costUsd: parsed.costUsd,
    toolsCalled: parsed.requested?.flatMap(({ tool }) => truncateName(tool) ?? []),
  };
  return applyDefaults(event, context);
}

/** The conventions say that input includes the cache. An emitter that passes on Anthropic's counts gives itself away. */
function withCacheInInput(usage: Usage): Usage {
  const cache = (usage.cachedInputTokens ?? 0) + (usage.cacheWriteTokens ?? 0);
  const { inputTokens } = usage;
  return inputTokens !== undefined && inputTokens < cache ? { ...usage, inputTokens: inputTokens + cache } : usage;
}
