import type { WrittenLine } from "../../sdk/code-change.ts";
import type { LineDigests, SignificantLine } from "../../sdk/line-digests.ts";
import { groupBy } from "../../shared/group-by.ts";

/** One line with another name in it is a rewrite. The same new name on this many is a rename. */
const LINES_FOR_A_RENAME = 2;
/** A table of near-identical lines would otherwise pair each with all. */
const MATCHES_PER_LINE = 20;

/** A line of one version of a file. */
export interface FileLine extends SignificantLine {
  copy: number;
  /** Worked out when first needed, and kept: hashing them is most of a check's work. */
  masks?: ReturnType<LineDigests["masks"]>;
}

/** A line that a file has gained since before the change. A line that was there all along is never the agent's. */
export interface NewLine {
  path: string;
  line: FileLine;
}

export interface FileContent {
  path: string;
  /** How often each line occurs. */
  copies: ReadonlyMap<string, number>;
}

export interface WrittenFile {
  lines: readonly WrittenLine[];
  /** The files that bear its name now. */
  namesakes: readonly FileContent[];
}

/** How many of a change's lines are still there: in their own file, moved to another, or with a name changed. */
export function countSurvivors(
  files: readonly WrittenFile[],
  newLines: () => readonly NewLine[],
  digests: LineDigests,
): number {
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

  const homes = new Set(
    placed.flatMap(({ path, held }) => [...held].map(({ digest, copy = 1 }) => `${path}\n${digest}\n${copy}`)),
  );
  // Each line in the tree stands for one written line at most.
  const taken = new Set<NewLine>();
  const isFree = (found: NewLine): boolean =>
    !taken.has(found) && !homes.has(`${found.path}\n${found.line.digest}\n${found.line.copy}`);
  const pool = newLines();
  const byDigest = listsFor<NewLine>(placed.flatMap(({ missing }) => missing.map(({ digest }) => digest)));
  for (const found of pool) byDigest.get(found.line.digest)?.push(found);
  const lost: WrittenLine[] = [];
  for (const { path, missing } of placed) {
    for (const line of missing) {
      const moved = byDigest.get(line.digest)?.find((found) => found.path !== path && isFree(found));
      if (moved) taken.add(moved);
      else lost.push(line);
    }
  }
  return atHome + taken.size + (lost.length < LINES_FOR_A_RENAME ? 0 : countRenamed(lost, pool, digests, isFree));
}

const listsFor = <Item>(keys: readonly string[]): Map<string, Item[]> => new Map(keys.map((key) => [key, []]));

/** Pairs lost lines with new ones that differ in a single identifier, where enough of them share the new name. */
function countRenamed(
  lost: readonly WrittenLine[],
  pool: readonly NewLine[],
  digests: LineDigests,
  isFree: (found: NewLine) => boolean,
): number {
  const byMask = listsFor<{ found: NewLine; name: string }>(lost.flatMap(({ masked = [] }) => masked));
  for (const found of pool) {
    found.line.masks ??= digests.masks(found.line.text);
    for (const { name, digest } of found.line.masks) byMask.get(digest)?.push({ found, name });
  }
  const matches = lost.flatMap((written) =>
    (written.masked ?? [])
      .flatMap((mask) => byMask.get(mask) ?? [])
      .filter(({ found }) => found.line.digest !== written.digest && isFree(found))
      .slice(0, MATCHES_PER_LINE)
      .map((match) => ({ written, ...match })),
  );
  const paired = new Set<WrittenLine | NewLine>();
  for (const rename of groupBy(matches, ({ name }) => name).sort((a, b) => b.length - a.length)) {
    const pairs = new Set<WrittenLine | NewLine>();
    for (const { written, found } of rename) {
      if (![written, found].some((side) => paired.has(side) || pairs.has(side))) pairs.add(written).add(found);
    }
    if (pairs.size >= 2 * LINES_FOR_A_RENAME) for (const side of pairs) paired.add(side);
  }
  return paired.size / 2;
}
