import type { ModelCall, ModelExchange } from "../events/model-call.ts";
import type { CommonColumns, ModelCallRow } from "../store/rows.ts";
import type { RowParts } from "./row-parts.ts";

export function reduceExchange({
  api: _api,
  request: _request,
  response: _response,
  ...rest
}: ModelExchange): ModelCall {
  return { ...rest, type: "model_call" };
}

export function modelCallRow(call: ModelCall, common: CommonColumns, _parts: RowParts): ModelCallRow {
  const { usage, context, toolsOffered, toolsCalled } = call;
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
    body: JSON.stringify({ context, toolsOffered, toolsCalled }),
    digests: "",
  };
}
