import { Presets, SingleBar } from "cli-progress";
import { type FileBatch, type FileProblem, readFiles } from "../intake/files/read-files.ts";
import { counted } from "../shared/format.ts";
import { plain, tell } from "./output.ts";

const PROBLEMS_SHOWN = 20;

/** Reads files as a command does: with progress on a terminal, and what was wrong with them on standard error. */
export async function* readAloud(paths: readonly string[], model: string | undefined): AsyncGenerator<FileBatch> {
  const bar = new SingleBar({ format: "Reading {bar} {percentage}%", clearOnComplete: true }, Presets.shades_grey);
  const problems: FileProblem[] = [];
  let problemCount = 0;
  const onProgress = (done: number, total: number): void => bar.update(total > 0 ? done / total : 0);
  bar.start(1, 0);
  try {
    for await (const batch of readFiles(paths, { now: Date.now(), model, onProgress })) {
      const found = [...batch.rejected, ...batch.warnings];
      problems.push(...found.slice(0, PROBLEMS_SHOWN - problems.length));
      problemCount += found.length;
      yield batch;
    }
  } finally {
    bar.stop();
    for (const { file, line, reason } of problems) tell(plain(`${file}${line ? `:${line}` : ""}: ${reason}`));
    if (problemCount > problems.length) tell(`… and ${counted(problemCount - problems.length, "more problem")}`);
  }
}
