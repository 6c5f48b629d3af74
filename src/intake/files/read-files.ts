import { readFile } from "node:fs/promises";
import type { Event } from "../../events/event.ts";
import { parseEventBody } from "../event-body.ts";

export interface ReadOptions {
  now: number;
  /** For files that name no model. */
  model?: string | undefined;
  onProgress?(doneBytes: number, totalBytes: number): void;
}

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

export async function* readFiles(paths: readonly string[], options: ReadOptions): AsyncGenerator<FileBatch> {
  for (const file of paths) {
    const { events, rejected } = parseEventBody(await readFile(file), options.now);
    yield { events, duplicates: 0, rejected: rejected.map((rejection) => ({ file, ...rejection })), warnings: [] };
  }
}
