import { type CacheCause, type CacheCheck, type Call, type DigestedCall, isSameModel } from "../model/reasoning.ts";
import { MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import type { FactsOf, ModelFacts } from "./model-rules.ts";
import { hasDigests, type SessionIndex } from "./session-index.ts";

/** Providers cache in blocks, and leave a prompt's last few tokens out, so a hit is never quite whole. */
const SHORTFALL_SHARE = 0.1;
const SHORTFALL_TOKENS = 256;
/** How far back a call without digests looks for the one that it goes on from. */
const MAX_CALLS_BETWEEN = 20;

/** Undefined for a call that starts a conversation, or whose use of the cache was not reported. */
export function checkCache(
  calls: readonly Call[],
  position: number,
  index: SessionIndex,
  factsOf: FactsOf,
): CacheCheck | undefined {
  const call = calls[position];
  if (!call?.inputTokens || call.cachedInputTokens === null) return undefined;
  const previous = hasDigests(call)
    ? continuedCall(call, index)
    : likelyContinuedCall(call, calls.slice(Math.max(0, position - MAX_CALLS_BETWEEN), position));
  if (!previous?.inputTokens) return undefined;

  const expectedTokens = Math.min(previous.inputTokens, call.inputTokens);
  const lostTokens = expectedTokens - call.cachedInputTokens;
  const isBroken =
    call.cachedInputTokens === 0 || lostTokens > Math.max(SHORTFALL_TOKENS, SHORTFALL_SHARE * expectedTokens);
  if (!isBroken) return { previousId: previous.id };
  const cause = causeOfBreak(call, previous, factsOf(call.model, call.digests?.api));
  return { previousId: previous.id, broken: { cause, lostTokens } };
}

/** The call whose prompt this one's should begin with. */
function continuedCall(call: DigestedCall, index: SessionIndex): Call | undefined {
  const { previousResponse, conversation, prefix } = call.digests;
  const isEarlier = (other: Call): boolean => other !== call && other.time <= call.time && Boolean(other.inputTokens);
  if (previousResponse) return index.find("response", previousResponse).find(isEarlier);
  const isBefore = (other: Call): boolean => isEarlier(other) && (other.time < call.time || other.id < call.id);
  if (conversation) return index.find("conversation", conversation).findLast(isBefore);
  // Two first requests with one history may be separate agents that were given the same task.
  if (prefix.earlier.length === 0) return undefined;

  const retried = index.find("history", prefix.history).findLast(isBefore);
  const extended = (history: string | undefined): Call | undefined =>
    index.find("history", history).findLast(isEarlier);
  if (retried) return retried;
  const beforeLastStep = extended(prefix.earlier.at(-1));
  const producers = producerOfLastStep(call, index).filter(isEarlier);
  if (beforeLastStep && producers.includes(beforeLastStep)) return beforeLastStep;
  // With steps cut out, what is left before the last one can be the whole history of a much earlier call.
  const isSameConversation = ({ digests, time }: Call): boolean =>
    digests?.prefix.opening === prefix.opening && time >= (beforeLastStep?.time ?? 0);
  return (
    producers.findLast(isSameConversation) ??
    beforeLastStep ??
    producers.at(-1) ??
    prefix.earlier.map(extended).findLast(Boolean)
  );
}

function producerOfLastStep(call: DigestedCall, index: SessionIndex): readonly Call[] {
  const last = index.historyOf(call).marks.findLast(({ kind }) => kind === "call" || kind === "text");
  if (!last) return [];
  if (last.kind === "text") return index.find("text", last.text);
  const producers = index.producersOf(last, call);
  return producers.length > 0 ? producers : index.find("place", last.place);
}

/** With token counts alone, a conversation shows as a prompt that grows on one model. */
function likelyContinuedCall(call: Call, earlier: readonly Call[]): Call | undefined {
  const previous = earlier.findLast(({ model, inputTokens }) => model === call.model && inputTokens);
  return (previous?.inputTokens ?? 0) <= (call.inputTokens ?? 0) ? previous : undefined;
}

/** First what would have cost the hit whatever the prompt said, then the layers in the order that they are cached. */
function causeOfBreak(call: Call, previous: Call, facts: ModelFacts): CacheCause {
  const [now, before] = [call.digests?.prefix, previous.digests?.prefix];
  const lifetimeMs = before?.ttlSeconds
    ? before.ttlSeconds * SECOND_MS
    : (facts.cacheMinutes ?? Number.POSITIVE_INFINITY) * MINUTE_MS;
  if (!isSameModel(call, previous)) return "model_switched";
  if ((previous.inputTokens ?? 0) < (facts.minimumCacheTokens ?? 0)) return "below_minimum";
  if ([now, before].some((prefix) => prefix && !(prefix.breakpoint ?? !facts.needsBreakpoint))) return "no_breakpoint";
  if (call.time - previous.time > lifetimeMs) return "idle";
  if (!now || !before) return "unexplained";
  if (now.toolSet !== before.toolSet) return "tools_changed";
  if (now.tools !== before.tools) return "tools_reordered";
  if (now.system !== before.system) return "system_changed";
  if (now.settings !== before.settings) return "settings_changed";
  const isHeldByProvider = call.digests?.previousResponse ?? call.digests?.conversation;
  return isHeldByProvider || [...now.earlier, now.history].includes(before.history) ? "unexplained" : "history_edited";
}
