import { STATED_CERTAINTY } from "../intake.ts";
import { type Call, mergeCalls } from "./merge-calls.ts";
import type { CallEvent, Observation } from "./observation.ts";

/** Far more than lie between a call and what explains it. Links are counted apart, so that they crowd out no model. */
const MAX_OF_EACH_KIND = 500;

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
  readonly #observations = new Map<string, Observation>();
  readonly #written = new Map<string, LastWrite>();

  get observations(): Iterable<Observation> {
    return this.#observations.values();
  }

  /** The calls among these observations, and the earlier calls that they correct. */
  add(observations: readonly Observation[]): CallUpdate[] {
    for (const observation of observations) this.#observations.set(observation.key, observation);
    const fresh = new Set(observations);
    const updates = mergeCalls([...this.observations]).flatMap((call) => {
      const isFromBatch = call.observations.some((observation) => fresh.has(observation));
      return this.#update(call, isFromBatch) ?? [];
    });
    this.#forgetOldest();
    return updates;
  }

  #update(call: Call, isFromBatch: boolean): CallUpdate | undefined {
    const before = call.observations.map(({ key }) => this.#written.get(key)).find(Boolean);
    const written = revise(before, call);
    for (const { key } of call.observations) this.#written.set(key, written);
    if (written.isDurable && !isFromBatch) return undefined;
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
    if (this.#observations.size <= MAX_OF_EACH_KIND) return;
    const kept = { links: 0, others: 0 };
    for (const { key, role } of [...this.observations].reverse()) {
      if (++kept[role === "link" ? "links" : "others"] <= MAX_OF_EACH_KIND) continue;
      this.#observations.delete(key);
      this.#written.delete(key);
    }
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
