import { LIMITS } from "../../events/limits.ts";
import type { ModelCall, Usage } from "../../events/model-call.ts";
import type { ToolCall } from "../../events/tool-call.ts";
import { stableId } from "../../shared/digest.ts";
import { iso } from "../../shared/time.ts";
import { asQuantity } from "./attributes.ts";
import { readContext } from "./context.ts";
import type { SpanReading, UnrunCall } from "./dialects/dialect.ts";
import { SPAN_DIALECTS } from "./dialects/dialects.ts";
import { fillIn } from "./fill-in.ts";
import { parseIfJson } from "./json.ts";
import { outcomeOf } from "./outcome.ts";
import type { Span } from "./records.ts";
import type { Context, Sighting } from "./sighting.ts";

/** What a span shows by the general conventions. One that follows none of them is a link. */
export function spanSightings(span: Span): Sighting[] {
  const reading = readSpan(span);
  const context = readContext(span);
  const link: Sighting = {
    thread: span.traceId,
    key: span.spanId,
    parent: span.parentId,
    role: "link",
    isSpan: true,
    start: span.start,
    context,
  };
  if (!reading) return [link];
  const { role, model, callId, isMcp } = reading;
  if (role === "agent") return [Object.assign(link, { role, model })];
  if (role === "tool") {
    const event = toolCall(span, reading, context);
    return [Object.assign(link, { role, model, event, callId, isMcp, references: [callId] })];
  }
  // The calls that it reveals come first, as they were made before it began.
  const unrun = (reading.unrun ?? []).map((call): Sighting => {
    const event = unrunCall(span, call, context);
    const ids = { key: `unrun:${event.id}`, callId: call.id, references: [call.id] };
    return { ...link, ...ids, role: "tool", event, likelyModel: model };
  });
  const references = reading.requested?.map(({ id }) => id);
  return [...unrun, Object.assign(link, { role, model, references, event: modelCall(span, reading, context) })];
}

function readSpan(span: Span): SpanReading | undefined {
  let merged: SpanReading | undefined;
  for (const dialect of SPAN_DIALECTS) {
    const reading = dialect(span);
    if (!merged) merged = reading;
    else if (reading?.role === merged.role) {
      merged.usage = fillIn(merged.usage ?? {}, reading.usage);
      fillIn(merged, reading);
    }
  }
  return merged;
}

const sessionOf = (span: Span, context: Context): string => context.sessionId ?? span.traceId;
const durationOf = ({ start, end }: Span): number | undefined => asQuantity(Math.round((end - start) * 1000) / 1000);
const fitted = (name: string | undefined): string | undefined => name?.slice(0, LIMITS.nameLength);

/**
 * A call's own id lets two instrumentations, or the SDK and a span, agree that they saw one call. But some providers
 * number the calls of each response from zero, or give the tool's name, so it serves only when it looks random.
 */
function uniqueId(callId: string | undefined, tool: string): string | undefined {
  return /[a-z\d]{12}/i.test(callId?.replace(tool, " ") ?? "") ? fitted(callId) : undefined;
}

function toolCall(span: Span, reading: SpanReading, context: Context): ToolCall | undefined {
  const { result } = reading;
  const { isPaused, error } = outcomeOf(span, result);
  if (isPaused) return undefined;
  const tool = fitted(reading.tool ?? span.name) ?? "";
  const event: ToolCall = {
    type: "tool_call",
    sessionId: sessionOf(span, context),
    id: uniqueId(reading.callId, tool) ?? span.spanId,
    time: iso(span.end),
    tool,
    status: error ? "error" : "ok",
    durationMs: durationOf(span),
    arguments: parseIfJson(reading.arguments),
    resultSize:
      result === undefined ? undefined : (typeof result === "string" ? result : JSON.stringify(result)).length,
    error,
  };
  return fillIn(event, context);
}

/** Its id does not depend on the span, since a retried request reveals the same call again. */
function unrunCall(span: Span, call: UnrunCall, context: Context): ToolCall {
  const tool = fitted(call.tool) ?? "";
  const event: ToolCall = {
    type: "tool_call",
    sessionId: sessionOf(span, context),
    id: uniqueId(call.id, tool) ?? stableId(span.traceId, call.position, call.id ?? null, tool),
    time: iso(span.start),
    tool,
    status: "error",
    arguments: parseIfJson(call.arguments),
    error: call.error,
  };
  return fillIn(event, context);
}

function modelCall(span: Span, reading: SpanReading, context: Context): ModelCall | undefined {
  const usage = withCacheInInput(reading.usage ?? {});
  // A request that failed used no tokens and made no calls.
  if (span.hasErrorStatus && usage.inputTokens === undefined) return undefined;
  const event: ModelCall = {
    type: "model_call",
    sessionId: sessionOf(span, context),
    id: span.spanId,
    time: iso(span.end),
    durationMs: durationOf(span),
    usage,
    costUsd: reading.costUsd,
    toolsCalled: reading.requested?.flatMap(({ tool }) => fitted(tool) ?? []),
  };
  return fillIn(event, context);
}

/** The conventions say that input includes the cache. An emitter that passes on Anthropic's counts gives itself away. */
function withCacheInInput(usage: Usage): Usage {
  const cache = (usage.cachedInputTokens ?? 0) + (usage.cacheWriteTokens ?? 0);
  const { inputTokens } = usage;
  return inputTokens !== undefined && inputTokens < cache ? { ...usage, inputTokens: inputTokens + cache } : usage;
}
