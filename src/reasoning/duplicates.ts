import type { DigestedCall, Loss } from "../model/reasoning.ts";
import { isBoundary } from "../sdk/exchange/marks.ts";
import type { History, SessionIndex } from "./session-index.ts";

/**
 * The steps whose reasoning the request holds more often than the model produced it. OpenAI refuses that anywhere in
 * a request. Elsewhere a step that is split over several messages may repeat its reasoning in each, and plain text or
 * a Gemini signature may be repeated freely.
 */
export function duplicatedReasoning(call: DigestedCall, { marks, isWhole }: History, index: SessionIndex): Loss[] {
  const copies = new Map<string, number>();
  const losses = new Map<string, Loss>();
  let step = 0;
  for (const [position, { kind, item, payload, attached }] of marks.entries()) {
    if (!isBoundary(kind) && isBoundary(marks[position - 1]?.kind ?? "input")) {
      step++;
      if (call.digests.api !== "openai-responses") copies.clear();
    }
    const digest = item ?? payload;
    if (kind !== "reasoning" || attached || digest === undefined) continue;
    const sent = (copies.get(digest) ?? 0) + 1;
    copies.set(digest, sent);
    if (sent === 1) continue;
    // Some gateways give every item the same id.
    const field = item ? "item" : "payload";
    const producers = index.find(field, digest).filter((other) => other !== call && other.time <= call.time);
    const produced = producers.flatMap(({ digests }) => digests.produced.filter((mark) => mark[field] === digest));
    const stepId = producers.at(-1)?.id;
    if (stepId === undefined || sent <= produced.length) continue;
    losses.set(stepId, { kind: "duplicated", stepId, step: isWhole ? step : 0 });
  }
  return [...losses.values()];
}
