import { join } from "node:path";
import { LRUCache } from "lru-cache";
import type { CodeCheck } from "../../events/outcomes.ts";
import type { OpenChange } from "../../model/keep-rate.ts";
import type { LineDigests } from "../../sdk/line-digests.ts";
import { stableId } from "../../shared/digest.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import { iso, MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import type { Commit, GitRepository, Tree } from "./git.ts";
import { countSurvivors, type FileLine, type NewLine } from "./survivors.ts";

/** A check is on time within a quarter of its interval, or a quarter of an hour if that is longer. */
const ON_TIME_SHARE = 0.25;
const ON_TIME_MS = 15 * MINUTE_MS;
const CACHED_LINES = 1_000_000;
const CACHED_TREES = 8;

interface Snapshot {
  id: string;
  tree: Tree;
  pathsByName: Map<string, string[]>;
}

interface Content {
  lines: FileLine[];
  copies: Map<string, number>;
}

/** Checks changes against a repository. Given the oldest first, it reads each version of a file about once. */
export class KeepChecker {
  readonly #git: GitRepository;
  readonly #digests: LineDigests;
  readonly #commits: Commit[];
  readonly #workingTree: Snapshot;
  readonly #names = new Map<string, string[]>();
  readonly #snapshots = new LRUCache<string, Snapshot>({ max: CACHED_TREES });
  readonly #newLines = new LRUCache<string, NewLine[]>({ max: CACHED_TREES });
  readonly #contents = new LRUCache<string, Content>({
    maxSize: CACHED_LINES,
    sizeCalculation: ({ lines }) => lines.length + 1,
  });

  constructor(git: GitRepository, digests: LineDigests) {
    this.#git = git;
    this.#digests = digests;
    this.#commits = git.commits();
    this.#workingTree = this.#snapshot("working tree", git.workingTree());
  }

  /** What the working tree has of the change, and an event for each interval that is due. */
  check(change: OpenChange, now: number): { lines: number; keptNow: number; checks: CodeCheck[] } {
    const { id, sessionId, service, environment, model, files } = change;
    const madeAt = Date.parse(change.time);
    const lines = sumOf(files, (file) => file.lines.length);
    // Git's times are whole seconds, so a commit in the change's own second may already hold it.
    const base = this.#commits.find(({ time }) => time + SECOND_MS <= madeAt);
    const keptNow = this.#keptIn(this.#workingTree, change, base);
    const checks = change.dueSeconds.map((afterSeconds): CodeCheck => {
      const dueAt = madeAt + afterSeconds * SECOND_MS;
      const isLate = now - dueAt > Math.max(ON_TIME_MS, ON_TIME_SHARE * (dueAt - madeAt));
      const witnesses = isLate && keptNow < lines ? this.#commitsAround(dueAt).filter((commit) => commit !== base) : [];
      const kept = Math.max(keptNow, ...witnesses.map((commit) => this.#keptIn(this.#at(commit), change, base)));
      // The id and time depend on the change alone, so that a check that is sent twice counts once.
      const identity = { id: `check-${afterSeconds}-${stableId(id)}`, time: iso(dueAt), sessionId };
      return { type: "code_check", ...identity, service, environment, model, changeId: id, afterSeconds, lines, kept };
    });
    return { lines, keptNow, checks };
  }

  /** The working tree of a past moment is gone. The commits on either side of it are the best witnesses left. */
  #commitsAround(time: number): Commit[] {
    const found = this.#commits.findIndex((commit) => commit.time <= time);
    const before = found < 0 ? this.#commits.length : found;
    return this.#commits.slice(Math.max(0, before - 1), before + 1);
  }

  #keptIn(snapshot: Snapshot, change: OpenChange, base: Commit | undefined): number {
    const pathsOf = (name: string): string[] => snapshot.pathsByName.get(name) ?? [];
    const contentOf = this.#read(
      change.files.flatMap(({ name }) => pathsOf(name).map((path) => snapshot.tree.get(path))),
    );
    const files = change.files.map(({ name, lines }) => ({
      lines,
      namesakes: pathsOf(name).map((path) => ({ path, copies: contentOf(snapshot.tree.get(path)).copies })),
    }));
    const newLines = (): NewLine[] =>
      cached(this.#newLines, `${base?.id} ${snapshot.id}`, () =>
        this.#gained(base ? this.#at(base).tree : new Map(), snapshot.tree),
      );
    return countSurvivors(files, newLines, this.#digests);
  }

  #gained(before: Tree, after: Tree): NewLine[] {
    const changed = [...after].filter(([path, key]) => before.get(path) !== key);
    const contentOf = this.#read(changed.flatMap(([path, key]) => [key, before.get(path)]));
    return changed.flatMap(([path, key]) => {
      const had = contentOf(before.get(path)).copies;
      const gained = contentOf(key).lines.filter(({ digest, copy }) => copy > (had.get(digest) ?? 0));
      return gained.map((line) => ({ path, line }));
    });
  }

  #read(keys: readonly (string | undefined)[]): (key: string | undefined) => Content {
    const contents = new Map(keys.flatMap((key) => (key ? [[key, this.#contents.get(key)] as const] : [])));
    for (const [key, text] of this.#git.read([...contents.keys()].filter((key) => !contents.get(key)))) {
      const copies = new Map<string, number>();
      const lines = this.#digests.lines(text).map((line) => {
        const copy = (copies.get(line.digest) ?? 0) + 1;
        copies.set(line.digest, copy);
        return { ...line, copy };
      });
      contents.set(key, { lines, copies });
      this.#contents.set(key, { lines, copies });
    }
    return (key) => contents.get(key ?? "") ?? { lines: [], copies: new Map() };
  }

  #at(commit: Commit): Snapshot {
    return cached(this.#snapshots, commit.id, () => this.#snapshot(commit.id, this.#git.treeOf(commit)));
  }

  #snapshot(id: string, tree: Tree): Snapshot {
    // A file at the top has the repository's folder in its absolute path, and no folder in its relative one.
    const namesOf = (path: string): string[] => [
      ...new Set([path, join(this.#git.root, path)].map((form) => this.#digests.fileName(form))),
    ];
    const named = [...tree.keys()].flatMap((path) =>
      cached(this.#names, path, () => namesOf(path)).map((name) => ({ name, path })),
    );
    const groups = groupBy(named, ({ name }) => name);
    return { id, tree, pathsByName: new Map(groups.map((group) => [group[0].name, group.map(({ path }) => path)])) };
  }
}

interface Cache<Value> {
  get(key: string): Value | undefined;
  set(key: string, value: Value): unknown;
}

function cached<Value>(cache: Cache<NoInfer<Value>>, key: string, compute: () => Value): Value {
  const value = cache.get(key) ?? compute();
  cache.set(key, value);
  return value;
}
