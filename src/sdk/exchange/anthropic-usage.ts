import { asCount, asObject, asObjects, asText, type Json, sumOfCounts } from "./json.ts";
import type { ExtraCall, Usage } from "./reader.ts";

/** The top-level counts hold the `message` iterations, and a declined attempt before a fallback is not billed. */
const BILLED_APART: readonly unknown[] = ["advisor_message", "compaction"];

export const isKnownIteration = ({ type }: Json): boolean =>
  type === "message" || type === "fallback_message" || BILLED_APART.includes(type);

/** Anthropic counts fresh, cached and newly cached input apart. Our input holds all three. */
export function anthropicUsage(usage: Json): Usage {
  const cacheWriteTokens = asCount(usage.cache_creation_input_tokens);
  // A stream gives the top-level split by lifetime at its start, before any later iteration has written.
  const ownIterations = asObjects(usage.iterations).filter(({ type }) => !BILLED_APART.includes(type));
  const forAnHour = Math.max(writtenForAnHour([usage]), writtenForAnHour(ownIterations));
  return {
    inputTokens: sumOfCounts(usage.input_tokens, usage.cache_read_input_tokens, cacheWriteTokens),
    cachedInputTokens: asCount(usage.cache_read_input_tokens),
    cacheWriteTokens,
    cacheWrite1hTokens: Math.min(forAnHour, cacheWriteTokens ?? 0) || undefined,
    outputTokens: asCount(usage.output_tokens),
    reasoningTokens: asCount(asObject(usage.output_tokens_details).thinking_tokens),
  };
}

function writtenForAnHour(usages: readonly Json[]): number {
  return usages.reduce(
    (sum, usage) => sum + (asCount(asObject(usage.cache_creation).ephemeral_1h_input_tokens) ?? 0),
    0,
  );
}

/** An advisor's answers and the server's compactions, which the top-level counts leave out. */
export function anthropicExtraCalls(usage: Json): ExtraCall[] {
  return asObjects(usage.iterations)
    .filter(({ type }) => BILLED_APART.includes(type))
    .map((iteration) => ({ model: asText(iteration.model), usage: anthropicUsage(iteration) }));
}
