import type { Event } from "../../events/event.ts";
import { identifyingSession } from "../../model/imported-id.ts";
import type { Format, FormatReader } from "./format.ts";
import { IdentitySet } from "./identity-set.ts";

export interface FileProblem {
  file: string;
  line?: number;
  reason: string;
}

/** Some thousands of events at a time. Copies of an earlier event are counted and left out. */
export interface FileBatch {
  events: Event[];
  duplicates: number;
  rejected: FileProblem[];
  warnings: FileProblem[];
}

const emptyBatch = (): FileBatch => ({ events: [], duplicates: 0, rejected: [], warnings: [] });

/** Gathers what any number of files give, and lets each event through once. */
export class Collector {
  batch = emptyBatch();
  /** The readers of the formats that span files. */
  readonly sharedReaders = new Map<Format, FormatReader>();
  readonly seenByFormats = new IdentitySet();
  readonly #seen = new IdentitySet();

  add(event: Event, id: string): void {
    if (this.#seen.add(event.type, identifyingSession(event.sessionId ?? "", id), id)) this.batch.events.push(event);
    else this.batch.duplicates++;
  }

  flush(): void {
    for (const reader of this.sharedReaders.values()) reader.flush?.();
  }

  /** Hands over the batch, if it has at least so many things in it. */
  *drain(minSize = 1): Generator<FileBatch> {
    const { batch } = this;
    if (batch.events.length + batch.duplicates + batch.rejected.length + batch.warnings.length < minSize) return;
    this.batch = emptyBatch();
    yield batch;
  }
}
