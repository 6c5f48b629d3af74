import type { Spend } from "../../model/spend.ts";
import { counted, formatCompact, formatCount, truncate } from "../../shared/format.ts";
import { formatUsd } from "../format.ts";

/** A cost is missing for want of a price or for want of usage, and the remedies differ. */
export function formatCost({ costUsd, tokens }: Pick<Spend, "costUsd" | "tokens">): string {
  return costUsd === null && tokens === 0 ? "no usage" : formatUsd(costUsd);
}

/** "3 of 10 sessions", or "10 sessions" when that is all of them. */
export function partOf(part: number, whole: number, noun: string): string {
  return part === whole ? counted(whole, noun) : `${formatCount(part)} of ${counted(whole, noun)}`;
}

export function describePriceList({ priceList: { name, version, date }, byModel }: Spend): string | undefined {
  const isUsed = byModel.some(({ listedAs }) => listedAs !== null);
  return isUsed ? `List prices are those of ${date}, from ${name} ${version}.` : undefined;
}

/** What the figures leave out or assume, each with what to send to close the gap. */
export function describeGaps(spend: Spend): string[] {
  const { calls, unpriced, callsWithoutUsage, callsWithPartialUsage, callsWithExcessCache } = spend;
  const withoutCost = calls - spend.callsWithCost - unpriced.calls;
  const withoutCacheCount = calls - callsWithoutUsage - spend.callsWithCacheCount;
  return [
    unpriced.calls > 0 &&
      `No price is known for ${truncate(unpriced.models.join(", "), 200)}, so the cost leaves out ` +
        `${counted(unpriced.calls, "call")} and ${formatCompact(unpriced.tokens)} tokens. Add it under "prices" in the settings.`,
    callsWithoutUsage > 0 &&
      `${counted(callsWithoutUsage, "call")} reported no usage, which the tokens leave out` +
        `${withoutCost > 0 ? `, and the cost leaves out ${formatCount(withoutCost)} of them` : ""}. ` +
        "Send usage.inputTokens and usage.outputTokens.",
    callsWithPartialUsage > 0 &&
      `${counted(callsWithPartialUsage, "call")} counted only the input or only the output, so the totals lack the other.`,
    withoutCacheCount > 0 &&
      `${counted(withoutCacheCount, "call")} gave no cache count. The hit rate leaves that input out, and list prices ` +
        "take it as uncached. Send usage.cachedInputTokens, even when it is 0.",
    callsWithExcessCache > 0 &&
      `${counted(callsWithExcessCache, "call")} reported more cached tokens than input tokens, so the input was taken ` +
        "as the uncached part alone. Include cache reads and writes in usage.inputTokens: where they are fewer than " +
        "the rest, the mistake cannot be seen.",
  ].filter((gap) => gap !== false);
}
