import type { Event } from "../../events/event.ts";
import type { ResultRules } from "../../sdk/results/rules.ts";
import type { JsonObject } from "../json/values.ts";
import type { IdentitySet } from "./identity-set.ts";

/** A kind of file, told by its records: its lines, its rows, the entries of its array, or its one JSON object. */
export interface Format {
  /** Whether a record can only be of this format. The first record that some format knows decides for the file. */
  recognises(record: JsonObject): boolean;
  /** Starts on one file. What is emitted is validated like any event. */
  open(emit: Emit, context: FormatContext): FormatReader;
  /** One file's records complete another's, so all of them go through one reader. */
  spansFiles?: boolean;
}

export type Emit = (event: Event) => void;

export interface FormatOptions {
  /** Digesting edits costs more than all the rest, and only a service can follow them up for Keep Rate. */
  withCodeChanges?: boolean | undefined;
  /** Results are judged as they are read, so that they go no further. */
  resultRules?: ResultRules | undefined;
}

export interface FormatContext extends FormatOptions {
  /** Tells the user, once for the file, that its numbers may be wrong. */
  warn(reason: string): void;
  /** For a format to note what it has met. All files of one reading share it. */
  seen: IdentitySet;
}

/** The warning for a part of a file that no version of its format is known to have. */
export function unknownShape(part: string, missing: string): string {
  return `${part} is not as this toolnines knows it, so ${missing} may be missing: the format may have changed`;
}

export interface FormatReader {
  /** `reject` is for a call that the record holds but that cannot be made out. */
  take(record: JsonObject, reject: (reason: string) => void): void;
  /** Called at the end of each file. Gives a warning about that file, if there is one. */
  endFile?(): string | undefined;
  /** Emits what was held back in case more would come. More still may, when the file is followed. */
  flush?(): void;
}
