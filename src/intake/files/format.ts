import type { Event } from "../../events/event.ts";
import type { JsonObject } from "../json/values.ts";

/** A kind of file, told by its records: its lines, its rows, the entries of its array, or its one JSON object. */
export interface Format {
  name: string;
  /** Whether a record can only be of this format. The first record that some format knows decides for the file. */
  recognises(record: JsonObject): boolean;
  /** Starts on one file. What is emitted is validated like any event. */
  open(emit: Emit): FormatReader;
}

export type Emit = (event: Event) => void;

export interface FormatReader {
  take(record: JsonObject): void;
  /** Emits what was held back in case more would come. More still may, when the file is followed. */
  flush?(): void;
}
