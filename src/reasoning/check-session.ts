import type { Call, CallChecks, ReasoningCheck } from "../model/reasoning.ts";
import { checkCache } from "./check-cache.ts";
import { checkReasoning } from "./check-reasoning.ts";
import type { FactsOf } from "./model-rules.ts";
import { hasDigests, SessionIndex } from "./session-index.ts";

const NOT_CHECKED: ReasoningCheck = { outcome: "none", losses: [], omitsEarlierTurns: false };

/** Judges a session's calls from the time `from` on, in the light of all of them. */
export function* checkSession<Stored extends Call>(
  unordered: readonly Stored[],
  factsOf: FactsOf,
  from = 0,
): Generator<CallChecks & { call: Stored }> {
  const calls = unordered.toSorted((a, b) => a.time - b.time || (a.id < b.id ? -1 : 1));
  const index = new SessionIndex(calls);
  for (const [position, call] of calls.entries()) {
    if (call.time < from) continue;
    const reasoning = hasDigests(call) ? checkReasoning(call, index, factsOf) : NOT_CHECKED;
    yield { call, reasoning, cache: checkCache(calls, position, index, factsOf) };
  }
}
