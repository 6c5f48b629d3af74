import { type FileHandle, mkdtemp, open, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";

export const isStandardInput = (path: string): boolean => path === "-" || path === "/dev/stdin";

let held: FileHandle | undefined;

/**
 * Opening the embedded store takes standard input away from the process. A command that is to read it calls this
 * first, which copies it to a file that has no name, so that nothing can be left on disk.
 */
export async function holdStandardInput(paths: readonly string[]): Promise<void> {
  if (held || !paths.some(isStandardInput)) return;
  const folder = await mkdtemp(join(tmpdir(), "toolnines-"));
  held = await open(join(folder, "input"), "w+");
  await rm(folder, { recursive: true });
  await writeFile(held, process.stdin);
}

export function standardInput(highWaterMark: number): Readable {
  return held?.createReadStream({ start: 0, highWaterMark, autoClose: false }) ?? process.stdin;
}
