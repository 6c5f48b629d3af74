import type { ModelCall, ModelExchange } from "../events/model-call.ts";
import { extraCallFields } from "../sdk/exchange/extra-calls.ts";
import { reduceExchange } from "../sdk/exchange/reduce.ts";
import type { CommonColumns, ModelCallRow } from "../store/rows.ts";
import type { Redact } from "./redact.ts";

/** The request and the response go no further than this. */
export function modelCallsOf({ api, request, response, ...stated }: ModelExchange): ModelCall[] {
  try {
    const { extraCalls, ...reduced } = reduceExchange({ api, request, response, model: stated.model });
    const call = { ...stated, type: "model_call" as const, model: stated.model ?? reduced.model };
    const extras = extraCallFields(call, extraCalls).map((extra) => ({ ...call, durationMs: undefined, ...extra }));
    return [{ ...reduced, ...call }, ...extras];
  } catch (error) {
    // JSON inside a string escapes the limit on nesting. The call still counts, and its batch is not held up.
    if (error instanceof RangeError) return [{ ...stated, type: "model_call" }];
    throw error;
  }
}

export function modelCallRow(call: ModelCall, common: CommonColumns, redactName: Redact): ModelCallRow {
  const { usage, context, toolsOffered, toolsCalled, digests } = call;
  const redactTools = (sizes: Record<string, number> | undefined): Record<string, number> | undefined =>
    sizes && Object.fromEntries(Object.entries(sizes).map(([tool, size]) => [redactName(tool), size]));
  return {
    table: "model_calls",
    common,
    durationMs: call.durationMs ?? null,
    inputTokens: usage?.inputTokens ?? null,
    cachedInputTokens: usage?.cachedInputTokens ?? null,
    cacheWriteTokens: usage?.cacheWriteTokens ?? null,
    outputTokens: usage?.outputTokens ?? null,
    reasoningTokens: usage?.reasoningTokens ?? null,
    costUsd: call.costUsd ?? null,
    body: JSON.stringify({
      cacheWrite1hTokens: usage?.cacheWrite1hTokens,
      context: context && { ...context, toolResults: redactTools(context.toolResults) },
      toolsOffered: redactTools(toolsOffered),
      toolsCalled: toolsCalled?.map((tool) => redactName(tool)),
    }),
    digests: digests ? JSON.stringify(digests) : "",
  };
}
