import { LRUCache } from "lru-cache";
import { isRandomId } from "../../model/imported-id.ts";
import { entryOf } from "../../shared/maps.ts";
import { PROXY_LIMITS } from "../limits.ts";
import type { Step, Traits } from "./step.ts";

/** Conversations that make one same call at one time. Of more than this, the latest are tried. */
const MAX_STEPS_PER_KEY = 1000;
/** What a step and each of its keys take of the heap, beside their text. */
const STEP_BYTES = 800;
const KEY_BYTES = 250;

/** The keys that a step is filed under, and that a request which repeats it looks up. Few steps share a `rare` one. */
export function keysOf(
  { calls, items, reasoning, text }: Traits,
  history: string | undefined,
): Record<"rare" | "common", string[]> {
  const ids = calls.flatMap(({ id }) => id ?? []);
  return {
    rare: [
      ...ids.filter(isRandomId).map(callKey),
      ...items.map((item) => `item ${item}`),
      ...(reasoning ? [`reasoning ${reasoning}`] : []),
      ...(history ? [historyKey(history)] : []),
    ],
    common: [
      ...ids.filter((id) => !isRandomId(id)).map(callKey),
      ...calls.map(({ input }) => `input ${input}`),
      ...(text && calls.length === 0 ? [`text ${text}`] : []),
    ],
  };
}

export const callKey = (id: string): string => `call ${id}`;
export const historyKey = (history: string): string => `history ${history}`;
export const responseKey = (id: string): string => `response ${id}`;

/** The latest responses, by what they can be recognised by. Steps of one scope are never found from another. */
export class StepMemory {
  readonly #byKey = new Map<string, Set<Step>>();
  readonly #keys: LRUCache<Step, string[]>;

  constructor(maxBytes: number = PROXY_LIMITS.stepBytes) {
    this.#keys = new LRUCache({ maxSize: maxBytes, dispose: (keys, step) => this.#forget(step, keys) });
  }

  add(scope: string, step: Step): void {
    const { rare, common } = keysOf(step, step.prefix.history);
    const own = [...rare, ...common, ...(step.responseId ? [responseKey(step.responseId)] : [])];
    const keys = own.map((key) => `${scope} ${key}`);
    const keyBytes = keys.reduce((sum, key) => sum + KEY_BYTES + key.length, 0);
    const size = step.calls.reduce((sum, call) => sum + (call.arguments?.length ?? 0), STEP_BYTES + keyBytes);
    if (!this.#keys.set(step, keys, { size }).has(step)) return;
    for (const key of keys) {
      const steps = entryOf(this.#byKey, key, () => new Set()).add(step);
      const [oldest] = steps;
      if (oldest && steps.size > MAX_STEPS_PER_KEY) steps.delete(oldest);
    }
  }

  /** Under each key, the oldest comes first. */
  find(scope: string, keys: readonly string[]): Step[] {
    return [...new Set(keys.flatMap((key) => [...(this.#byKey.get(`${scope} ${key}`) ?? [])]))];
  }

  #forget(step: Step, keys: readonly string[]): void {
    for (const key of keys) {
      const steps = this.#byKey.get(key);
      if (steps?.delete(step) && steps.size === 0) this.#byKey.delete(key);
    }
  }
}
