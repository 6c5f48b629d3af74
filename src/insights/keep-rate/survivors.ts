import type { WrittenLine } from "../../sdk/code-change.ts";
import type { LineDigests, SignificantLine } from "../../sdk/line-digests.ts";
import { groupBy } from "../group-by.ts";

/** One line with another name in it is a rewrite. The same new name on this many is a rename. */
const LINES_FOR_A_RENAME = 2;

/** A line that a file has gained since before the change. */
export interface NewLine extends SignificantLine {
  path: string;
  copy: number;
}

export interface FileContent {
  path: string;
  /** How often each line occurs. */
  copies: ReadonlyMap<string, number>;
}

/** Where moved and renamed code can be: a line that was there all along is never taken for the agent's. */
export class NewLines {
  readonly #lines: readonly NewLine[];
  readonly #digests: LineDigests;
  readonly #byDigest = new Map<string, NewLine[]>();
  #byMask: Map<string, { line: NewLine; name: string }[]> | undefined;

  constructor(lines: readonly NewLine[], digests: LineDigests) {
    this.#lines = lines;
    this.#digests = digests;
    for (const line of lines) append(this.#byDigest, line.digest, line);
  }

  sameAs({ digest }: WrittenLine): readonly NewLine[] {
    return this.#byDigest.get(digest) ?? [];
  }

  /** The lines that differ from this one in a single identifier, with the name that they have in its place. */
  butForOneName({ masked = [] }: WrittenLine): { line: NewLine; name: string }[] {
    if (masked.length === 0) return [];
    if (!this.#byMask) {
      this.#byMask = new Map();
      for (const line of this.#lines) {
        for (const { name, digest } of this.#digests.masks(line.text)) append(this.#byMask, digest, { line, name });
      }
    }
    return masked.flatMap((digest) => this.#byMask?.get(digest) ?? []);
  }
}

function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

export interface WrittenFile {
  lines: readonly WrittenLine[];
  /** The files that bear its name now. */
  namesakes: readonly FileContent[];
}

/** How many of a change's lines are still there: in their own file, moved to another, or with a name changed. */
export function countSurvivors(files: readonly WrittenFile[], newLines: () => NewLines): number {
  const placed = files.map(({ lines, namesakes }) => {
    const heldBy = (file: FileContent): WrittenLine[] =>
      lines.filter(({ digest, copy = 1 }) => (file.copies.get(digest) ?? 0) >= copy);
    const [home] = namesakes
      .map((file) => ({ path: file.path, held: heldBy(file) }))
      .sort((a, b) => b.held.length - a.held.length);
    const held = new Set(home?.held);
    return { path: home?.path, held, missing: lines.filter((line) => !held.has(line)) };
  });
  const atHome = placed.reduce((sum, { held }) => sum + held.size, 0);
  if (placed.every(({ missing }) => missing.length === 0)) return atHome;

  const pool = newLines();
  const homes = new Set(
    placed.flatMap(({ path, held }) => [...held].map(({ digest, copy = 1 }) => `${path}\n${digest}\n${copy}`)),
  );
  // Each line in the tree stands for one written line at most.
  const taken = new Set<NewLine>();
  const isFree = (line: NewLine): boolean =>
    !taken.has(line) && !homes.has(`${line.path}\n${line.digest}\n${line.copy}`);
  const lost: WrittenLine[] = [];
  for (const { path, missing } of placed) {
    for (const line of missing) {
      const moved = pool.sameAs(line).find((found) => found.path !== path && isFree(found));
      if (moved) taken.add(moved);
      else lost.push(line);
    }
  }
  return atHome + taken.size + countRenamed(lost, pool, isFree);
}

function countRenamed(lost: readonly WrittenLine[], pool: NewLines, isFree: (line: NewLine) => boolean): number {
  const matches = lost.flatMap((written) =>
    pool
      .butForOneName(written)
      .filter(({ line }) => line.digest !== written.digest && isFree(line))
      .slice(0, MATCHES_PER_LINE)
      .map((match) => ({ written, ...match })),
  );
  const paired = new Set<WrittenLine | NewLine>();
  for (const rename of groupBy(matches, ({ name }) => name).sort((a, b) => b.length - a.length)) {
    const pairs = new Set<WrittenLine | NewLine>();
    for (const { written, line } of rename) {
      if (![written, line].some((side) => paired.has(side) || pairs.has(side))) pairs.add(written).add(line);
    }
    if (pairs.size >= 2 * LINES_FOR_A_RENAME) for (const side of pairs) paired.add(side);
  }
  return paired.size / 2;
}

/** A table of near-identical lines would otherwise pair each with all. */
const MATCHES_PER_LINE = 20;
