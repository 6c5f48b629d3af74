import { spawnSync } from "node:child_process";
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inBatches } from "../../shared/batches.ts";
import { messageOf, UserError } from "../../shared/errors.ts";
import { SECOND_MS } from "../../shared/time.ts";

/** A larger file is data, not code that an agent wrote line by line. */
const LARGEST_FILE_BYTES = 2 * 2 ** 20;
const BLOBS_PER_READ = 100;
const ON_DISK = "disk:";
const REGULAR_FILE = /^100\d{3} /;

/** Each file's path, with a key for its content: a blob's id, or the path itself for a file that differs on disk. */
export type Tree = ReadonlyMap<string, string>;

export interface Commit {
  id: string;
  time: number;
}

/** Reads a repository through the git program, and never writes to it. */
export class GitRepository {
  readonly root: string;

  constructor(folder: string) {
    this.root = git(folder, ["rev-parse", "--show-toplevel"]).toString().trimEnd();
  }

  /** The history of the branch that is checked out, the newest first. Empty before the first commit. */
  commits(): Commit[] {
    const log = git(this.root, ["rev-list", "--first-parent", "--timestamp", "--ignore-missing", "HEAD", "--"]);
    return [...log.toString().matchAll(/^(\d+) (\w+)$/gm)].map(([, time, id = ""]) => ({
      id,
      time: Number(time) * SECOND_MS,
    }));
  }

  treeOf({ id }: Commit): Tree {
    return this.#files(["ls-tree", "-r", "-z", id], 2);
  }

  /** With what is not committed or not yet added, and without what git ignores. */
  workingTree(): Tree {
    const tree = this.#files(["ls-files", "--stage", "-z"], 1);
    for (const path of this.#entries(["ls-files", "--modified", "--others", "--exclude-standard", "-z"])) {
      tree.set(path, ON_DISK + path);
    }
    return tree;
  }

  /** Each key with its text, which is empty for a file that is gone, binary or too large. */
  *read(keys: readonly string[]): Generator<[key: string, text: string]> {
    for (const key of keys) if (key.startsWith(ON_DISK)) yield [key, this.#fromDisk(key.slice(ON_DISK.length))];
    const ids = keys.filter((key) => !key.startsWith(ON_DISK));
    for (const batch of inBatches(ids, BLOBS_PER_READ)) {
      const sizes = git(this.root, ["cat-file", "--batch-check=%(objectsize)"], batch)
        .toString()
        .split("\n")
        .map(Number);
      const isRead = (index: number): boolean => (sizes[index] ?? Number.NaN) <= LARGEST_FILE_BYTES;
      const output = git(
        this.root,
        ["cat-file", "--batch"],
        batch.filter((_, index) => isRead(index)),
      );
      let end = -1;
      for (const [index, id] of batch.entries()) {
        // Each blob comes as a line of heading, its bytes and a line break.
        const body = isRead(index) ? output.indexOf("\n", end + 1) + 1 : end;
        if (isRead(index)) end = body + (sizes[index] ?? 0);
        yield [id, asText(output.subarray(body, end))];
      }
    }
  }

  #fromDisk(path: string): string {
    const file = join(this.root, path);
    try {
      const stats = lstatSync(file);
      return stats.isFile() && stats.size <= LARGEST_FILE_BYTES ? asText(readFileSync(file)) : "";
    } catch (error) {
      if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return "";
      throw new UserError(`Cannot read ${file}: ${messageOf(error)}`);
    }
  }

  #entries(args: readonly string[]): string[] {
    return git(this.root, args).toString().split("\0").filter(Boolean);
  }

  #files(args: readonly string[], idField: number): Map<string, string> {
    const files = this.#entries(args).filter((entry) => REGULAR_FILE.test(entry));
    return new Map(
      files.map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.split(/[ \t]/, 3)[idField] ?? ""]),
    );
  }
}

function asText(bytes: Buffer): string {
  return bytes.includes(0) ? "" : new TextDecoder().decode(bytes);
}

function git(folder: string, args: readonly string[], lines: readonly string[] = []): Buffer {
  const input = lines.map((line) => `${line}\n`).join("");
  const { error, status, stdout, stderr } = spawnSync("git", ["-C", folder, ...args], { input, maxBuffer: 2 ** 30 });
  if (error) throw new UserError(`Keep Rate needs git, which did not run: ${messageOf(error)}`);
  if (status !== 0) throw new UserError(`git cannot read ${folder}: ${stderr.toString().trim()}`);
  return stdout;
}
