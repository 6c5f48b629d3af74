import { Presets, SingleBar } from "cli-progress";
import type { FormatOptions } from "../intake/files/format.ts";
import { type FileBatch, type FileProblem, readFiles } from "../intake/files/read-files.ts";
import { UserError } from "../shared/errors.ts";
import { counted, formatCount } from "../shared/format.ts";
import { plain, tell } from "./output.ts";

/** Of each kind, so that a flood of refused lines cannot hide a warning about the whole file. */
const PROBLEMS_SHOWN = 15;
const MIB = 2 ** 20;

export function describeProblem({ file, line, reason }: FileProblem): string {
  return plain(`${file}${line ? `:${line}` : ""}: ${reason}`);
}

/** The first few problems, and how many more there were. */
class FirstProblems {
  readonly #first: FileProblem[] = [];
  count = 0;

  add(problems: readonly FileProblem[]): void {
    this.#first.push(...problems.slice(0, PROBLEMS_SHOWN - this.#first.length));
    this.count += problems.length;
  }

  tell(noun: string, plural?: string): void {
    for (const problem of this.#first) tell(describeProblem(problem));
    if (this.count > this.#first.length) tell(`… and ${counted(this.count - this.#first.length, noun, plural)}`);
  }
}

interface AloudOptions extends FormatOptions {
  /** The caller prints as it goes, so on a terminal a bar would run into its lines. */
  isPrinting?: boolean;
}

/** Reads files as a command does: with progress on a terminal, and what was wrong with them on standard error. */
export async function* readAloud(
  paths: readonly string[],
  model: string | undefined,
  { isPrinting, ...options }: AloudOptions = {},
): AsyncGenerator<FileBatch> {
  const format = "Reading {bar} {percentage}%  {size} MB, {events} events";
  const bar = new SingleBar({ format, clearOnComplete: true, barsize: 24, linewrap: true }, Presets.shades_grey);
  const [rejected, warnings] = [new FirstProblems(), new FirstProblems()];
  let events = 0;
  const onProgress = (done: number, total: number): void =>
    bar.update(done <= total ? done / total : 0, { size: formatCount(done / MIB), events: formatCount(events) });
  if (!(isPrinting && process.stdout.isTTY)) bar.start(1, 0, { size: 0, events: 0 });
  try {
    for await (const batch of readFiles(paths, { ...options, now: Date.now(), model, onProgress })) {
      events += batch.events.length;
      rejected.add(batch.rejected);
      warnings.add(batch.warnings);
      yield batch;
    }
  } finally {
    bar.stop();
    rejected.tell("more invalid entry", "more invalid entries");
    warnings.tell("more warning");
  }
  if (events === 0 && rejected.count > 0) throw new UserError("No event in the input is valid.");
}
