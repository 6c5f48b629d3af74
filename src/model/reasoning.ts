import type { Digests, LossKind } from "../sdk/exchange/digests.ts";

/** A stored model call, as the checks see it. */
export interface Call {
  id: string;
  time: number;
  model: string;
  inputTokens: number | null;
  cachedInputTokens: number | null;
  /** Absent for a call from telemetry or a transcript. */
  digests: Digests | undefined;
}

export type DigestedCall = Call & { digests: Digests };

export interface Loss {
  kind: LossKind;
  /** The call whose response held the reasoning. Empty when only the provider knows. */
  stepId: string;
  /** Which of the model's steps in the request, from 1. Zero when that is not known. */
  step: number;
}

export interface ReasoningCheck {
  /** `none`: nothing was owed. `unknown`: a step was replayed whose own call was never reported. */
  outcome: "none" | "preserved" | "unknown" | "lost";
  losses: Loss[];
  /** Earlier turns' reasoning was left out, which is allowed, though this model would have used it. */
  omitsEarlierTurns: boolean;
}

export const LOSS_WORDS: Record<LossKind, string> = {
  dropped: "the tool call was sent back without its reasoning",
  stripped: "the reasoning was sent back without its signature, encrypted content or text",
  altered: "the reasoning was sent back changed",
  reordered: "the reasoning was sent back in another place",
  duplicated: "the reasoning was sent back twice",
};

export const CACHE_CAUSES = {
  tools_changed: "tools changed",
  tools_reordered: "tools reordered",
  system_changed: "system prompt changed",
  settings_changed: "request settings changed",
  history_edited: "history edited",
  model_switched: "model switched",
  idle: "idle past the cache's lifetime",
  below_minimum: "below the minimum size",
  no_breakpoint: "no breakpoint",
  unexplained: "unexplained",
} as const;
export type CacheCause = keyof typeof CACHE_CAUSES;

export const WHERE_TO_LOOK: Record<LossKind, string> = {
  dropped: "Look where a response is added to the history: a filter by type, or a message rebuilt from chosen fields.",
  stripped:
    "Look where the history is stored or converted, and where a stream is put together: the payload comes last.",
  altered: "Look for code that trims, truncates, redacts or replaces text in the history.",
  reordered: "Look for code that groups a response's pieces by type, or that adds tool calls as they stream in.",
  duplicated:
    "Look for code that adds a response to the history twice, as from both a stream and its final event, or that " +
    "sends items which `previous_response_id` or `conversation` already holds.",
};

export const CACHE_REMEDIES: Record<CacheCause, string> = {
  tools_changed: "Keep the tools and their descriptions the same through a session; they open the cached prefix.",
  tools_reordered: "Sort the tools, and the keys of their schemas, before sending them.",
  system_changed: "Move what varies, such as the time or the state of the workspace, into the newest message.",
  settings_changed: "Keep the tool choice, the reasoning effort and the cache key the same through a session.",
  history_edited: "Only append to the history. Clear old results rarely, and many at once.",
  model_switched: "Stay on one model through a conversation, or switch when the history is compacted anyway.",
  idle: "Ask for a longer cache lifetime where users or tools often take longer than the present one.",
  below_minimum: "Prompts this short are not cached by this model, and cost little.",
  no_breakpoint: "Put a cache breakpoint on the last message of each request.",
  unexplained:
    "Token counts alone cannot show a changed prompt, so send calls through the SDK or as model_exchange events. " +
    "If they already are, look at the provider's status and at any gateway's routing.",
};

/** For a call that goes on from an earlier one, and so should have hit the cache. */
export interface CacheCheck {
  previousId: string;
  /** Absent when it did hit. */
  broken?: { cause: CacheCause; lostTokens: number };
}

export interface CallChecks {
  reasoning: ReasoningCheck;
  cache: CacheCheck | undefined;
}

/** Whether the two calls went to one model, so that the later can use the earlier's reasoning and cache. */
export function isSameModel(a: Call, b: Call): boolean {
  const differ = (field: "model" | "servedBy"): boolean | undefined => {
    const [first, second] = [a.digests?.[field], b.digests?.[field]];
    return first && second ? first !== second : undefined;
  };
  return !(differ("servedBy") ?? differ("model") ?? a.model !== b.model);
}
