import { STATED_CERTAINTY } from "../draft/drafter.ts";
import { isObject } from "../json/values.ts";
import { type Call, TraceCalls } from "./merge-calls.ts";
import type { CallEvent, Observation } from "./observation.ts";

/** Far more than lie between a call and what explains it. Links are counted apart, so that they crowd out no model. */
const KEPT_OF_EACH_KIND = 500;
/** Forgetting goes over all that is kept, so it waits for this many more. */
const FORGET_EVERY = 500;
/** An observation with its event and bookkeeping on the heap, without arguments or error text. */
const BYTES = { trace: 3000, link: 600, call: 2000 };

/** How a call was last given out. */
interface LastWrite {
  identity: Pick<CallEvent, "sessionId" | "id" | "time">;
  summary: string;
  /** The certainty that its observations give it. */
  score: number;
  /** Above that when it had to outrank an earlier copy. */
  certainty: number;
  isDurable: boolean;
}

/** An event to store. It replaces any copy of itself with a lower certainty. */
export interface CallUpdate {
  event: CallEvent;
  certainty: number;
  /** False for a correction to a call of an earlier batch. */
  isFromBatch: boolean;
  /** Until this is called, the next batch of the trace gives the event out again. */
  markDurable(): void;
}

/** What has been seen lately of one trace or session. */
export class TraceBuffer {
  #calls = new TraceCalls();
  readonly #written = new Map<string, LastWrite>();
  /** By the call's identity: those that were not yet durable when last seen. */
  readonly #inFlight = new Map<string, LastWrite>();
  readonly #sizes = new Map<string, number>();
  #bytes = BYTES.trace;
  #forgetAt = KEPT_OF_EACH_KIND + FORGET_EVERY;

  get bytes(): number {
    return this.#bytes;
  }

  /** The calls among these observations, and the earlier calls that they correct. */
  add(observations: readonly Observation[]): CallUpdate[] {
    const fresh = new Map(observations.map((observation) => [observation.key, observation]));
    for (const [key, observation] of fresh) {
      const size = sizeOf(observation);
      this.#bytes += size - (this.#sizes.get(key) ?? 0);
      this.#sizes.set(key, size);
    }
    const identities = this.#calls.add([...fresh.values()]);
    for (const [identity, { isDurable }] of this.#inFlight) if (!isDurable) identities.add(identity);
    this.#inFlight.clear();
    const updates = this.#calls.calls(identities).flatMap((call) => {
      const isFromBatch = call.observations.some(({ key }) => fresh.has(key));
      return this.#update(call, isFromBatch) ?? [];
    });
    if (this.#calls.tree.size >= this.#forgetAt) this.#forgetOldest();
    return updates;
  }

  #update(call: Call, isFromBatch: boolean): CallUpdate | undefined {
    const before = call.observations.map(({ key }) => this.#written.get(key)).find(Boolean);
    const written = revise(before, call);
    for (const { key } of call.observations) this.#written.set(key, written);
    if (written.isDurable && !isFromBatch) return undefined;
    this.#inFlight.set(call.identity, written);
    return {
      event: Object.assign(call.event, written.identity),
      certainty: call.certainty < written.score ? call.certainty : written.certainty,
      isFromBatch,
      markDurable() {
        written.isDurable = true;
      },
    };
  }

  #forgetOldest(): void {
    const counts = { links: 0, others: 0 };
    const kept: Observation[] = [];
    for (const observation of [...this.#calls.tree.observations].reverse()) {
      const { key, role } = observation;
      if (++counts[role === "link" ? "links" : "others"] <= KEPT_OF_EACH_KIND) {
        kept.push(observation);
        continue;
      }
      this.#bytes -= this.#sizes.get(key) ?? 0;
      this.#sizes.delete(key);
      this.#written.delete(key);
    }
    this.#calls = new TraceCalls();
    this.#calls.add(kept.reverse());
    this.#forgetAt = kept.length + FORGET_EVERY;
  }
}

function revise(before: LastWrite | undefined, { event, observations, certainty: score }: Call): LastWrite {
  const { sessionId, id, time, model, parentSessionId, userId, experiments, labels } = event;
  const summary = JSON.stringify([observations.length, score, model, parentSessionId, userId, experiments, labels]);
  if (!before) return { identity: { sessionId, id, time }, summary, score, certainty: score, isDurable: false };
  // A call scores lower than before when what explained it has been forgotten.
  if (summary === before.summary || score < before.score) return before;
  const certainty = Math.min(Math.max(score, before.certainty + 1), STATED_CERTAINTY - 1);
  return { identity: before.identity, summary, score, certainty, isDurable: false };
}

function sizeOf({ event, context, references }: Observation): number {
  const content = event?.type === "tool_call" ? [event.arguments, event.error, event.hiddenError] : event?.toolsCalled;
  return (event ? BYTES.call : BYTES.link) + bytesOf([content, references, context?.labels, context?.experiments]);
}

function bytesOf(value: unknown): number {
  if (typeof value === "string") return 16 + value.length;
  if (!isObject(value) && !Array.isArray(value)) return 8;
  let bytes = 32;
  if (Array.isArray(value)) for (const item of value) bytes += bytesOf(item);
  else for (const key in value) bytes += key.length + bytesOf(value[key]);
  return bytes;
}
