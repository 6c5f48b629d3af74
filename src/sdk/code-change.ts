import { LineDigests } from "./line-digests.ts";

/** What the service takes in one event. The rest of a larger change is left out of the measure. */
const FILES_PER_CHANGE = 1000;
const LINES_PER_CHANGE = 20_000;

export interface FileEdit {
  path: string;
  /** The file before the edit, or else the piece that was replaced. Absent for a new file. */
  before?: string | undefined;
  after: string;
}

export interface CodeEdit {
  /** What `toolnines keep-rate` knows the repository by: the name of its folder, unless told another. */
  repository: string;
  files: readonly FileEdit[];
  /** A secret that the checker shares. TOOLNINES_SALT when absent. It is never sent. */
  salt?: string | undefined;
}

export interface WrittenLine {
  digest: string;
  copy?: number | undefined;
  masked?: string[] | undefined;
}

export interface DigestedChange {
  type: "code_change";
  repository: string;
  saltId: string;
  files: { name: string; lines: WrittenLine[] }[];
}

/** The lines that an edit added, as a `code_change` event that holds no code and no path. */
export function digestChange({ repository, files, salt }: CodeEdit): DigestedChange {
  const digests = new LineDigests(repository, salt);
  let room = LINES_PER_CHANGE;
  const digested = files.slice(0, FILES_PER_CHANGE).flatMap((file) => {
    const lines = writtenLines(file, digests, room);
    room -= lines.length;
    return lines.length > 0 ? [{ name: digests.fileName(file.path), lines }] : [];
  });
  return { type: "code_change", repository, saltId: digests.saltId, files: digested };
}

function writtenLines({ before = "", after }: FileEdit, digests: LineDigests, room: number): WrittenLine[] {
  const copiesBefore = new Map<string, number>();
  for (const { digest } of digests.lines(before)) copiesBefore.set(digest, (copiesBefore.get(digest) ?? 0) + 1);
  const copies = new Map<string, number>();
  const written: WrittenLine[] = [];
  for (const { text, digest } of digests.lines(after)) {
    if (written.length >= room) break;
    const copy = (copies.get(digest) ?? 0) + 1;
    copies.set(digest, copy);
    if (copy <= (copiesBefore.get(digest) ?? 0)) continue;
    written.push({ digest, ...(copy > 1 && { copy }), masked: digests.masks(text).map((mask) => mask.digest) });
  }
  return written;
}
