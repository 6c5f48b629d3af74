import { STATED_CERTAINTY } from "../intake.ts";
import { type Call, pieceTogether } from "./piece-together.ts";
import type { CallEvent, Sighting } from "./sighting.ts";

/** Far more than lie between a call and what explains it. Links are counted apart, so that they crowd out no model. */
const REMEMBERED_OF_EACH_KIND = 500;

/** How a call was last given out. */
interface Written {
  identity: Pick<CallEvent, "sessionId" | "id" | "time">;
  summary: string;
  /** What its sightings earned it. */
  earned: number;
  /** Above that when it had to outrank an earlier copy. */
  certainty: number;
  isDurable: boolean;
}

/** An event to store. It replaces any copy of itself with a lower certainty. */
export interface Draft {
  event: CallEvent;
  certainty: number;
  /** False for a correction to a call of an earlier batch. */
  isFromBatch: boolean;
  /** Until this is called, the next batch of the thread gives the event out again. */
  markDurable(): void;
}

/** What has been seen lately of one trace or session. */
export class Thread {
  readonly #sightings = new Map<string, Sighting>();
  readonly #written = new Map<string, Written>();

  get sightings(): Iterable<Sighting> {
    return this.#sightings.values();
  }

  /** The calls among these sightings, and the earlier calls that they correct. */
  add(sightings: readonly Sighting[]): Draft[] {
    for (const sighting of sightings) this.#sightings.set(sighting.key, sighting);
    const fresh = new Set(sightings);
    const drafts = pieceTogether([...this.sightings]).flatMap((call) => {
      const isFromBatch = call.sightings.some((sighting) => fresh.has(sighting));
      return this.#draft(call, isFromBatch) ?? [];
    });
    this.#forgetOldest();
    return drafts;
  }

  #draft(call: Call, isFromBatch: boolean): Draft | undefined {
    const before = call.sightings.map(({ key }) => this.#written.get(key)).find(Boolean);
    const written = revise(before, call);
    for (const { key } of call.sightings) this.#written.set(key, written);
    if (written.isDurable && !isFromBatch) return undefined;
    return {
      event: Object.assign(call.event, written.identity),
      certainty: call.certainty < written.earned ? call.certainty : written.certainty,
      isFromBatch,
      markDurable() {
        written.isDurable = true;
      },
    };
  }

  #forgetOldest(): void {
    if (this.#sightings.size <= REMEMBERED_OF_EACH_KIND) return;
    const kept = { links: 0, others: 0 };
    for (const { key, role } of [...this.sightings].reverse()) {
      if (++kept[role === "link" ? "links" : "others"] <= REMEMBERED_OF_EACH_KIND) continue;
      this.#sightings.delete(key);
      this.#written.delete(key);
    }
  }
}

function revise(before: Written | undefined, { event, sightings, certainty: earned }: Call): Written {
  const { sessionId, id, time, model, parentSessionId, userId, experiments, labels } = event;
  const summary = JSON.stringify([sightings.length, earned, model, parentSessionId, userId, experiments, labels]);
  if (!before) return { identity: { sessionId, id, time }, summary, earned, certainty: earned, isDurable: false };
  // A call earns less than before when what explained it has been forgotten.
  if (summary === before.summary || earned < before.earned) return before;
  const certainty = Math.min(Math.max(earned, before.certainty + 1), STATED_CERTAINTY - 1);
  return { identity: before.identity, summary, earned, certainty, isDurable: false };
}
