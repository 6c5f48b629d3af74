import { createReadStream } from "node:fs";
import type { Event } from "../../events/event.ts";
import { parseJson } from "../event-body.ts";
import { parseEvent } from "../parse-event.ts";
import { IdentitySet } from "./identity-set.ts";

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
  const seen = new IdentitySet();
  for (const file of paths) {
    let line = 0;
    for await (const lines of linesOf(file)) {
      const batch: FileBatch = { events: [], duplicates: 0, rejected: [], warnings: [] };
      for (const text of lines) {
        line++;
        if (text.trim() === "") continue;
        const json = parseJson(text);
        const { event, reason = "" } = json.reason ? { reason: json.reason } : parseEvent(json.value, options.now);
        if (!event) batch.rejected.push({ file, line, reason });
        else if (event.id === undefined || seen.add(event.type, event.sessionId ?? "", event.id)) {
          batch.events.push(event);
        } else batch.duplicates++;
      }
      yield batch;
    }
  }
}

async function* linesOf(file: string): AsyncGenerator<string[]> {
  let rest = "";
  for await (const text of createReadStream(file, { encoding: "utf8", highWaterMark: 1 << 18 })) {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    yield lines;
  }
  yield [rest];
}
