import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { KeepChecker } from "../../src/insights/keep-rate/checker.ts";
import { GitRepository } from "../../src/insights/keep-rate/git.ts";
import { digestChange, type FileEdit } from "../../src/sdk/code-change.ts";
import { LineDigests } from "../../src/sdk/line-digests.ts";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { runCli, serve } from "../support/cli.ts";
import { findProgram } from "../support/programs.ts";
import { START, scratchFolder } from "../support/runtime.ts";

const OLD = "import { cart } from './cart';\nexport const version = 1;\nlogger.flush();\n";
const LINES = [
  "function totalOf(items) {",
  "  const prices = items.map(priceOf);",
  "  const total = prices.reduce(add, 0);",
  "  logger.flush();",
  "  return round(total, 'cents');",
];
const WRITTEN = `${LINES.join("\n")}\n}\n\n`;
const EDIT = { path: "src/shop.js", before: OLD, after: OLD + WRITTEN };

function repository(start = START) {
  const root = join(scratchFolder(), "shop");
  const write = (path: string, text: string | Buffer) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  const git = (args: string[], time = start) =>
    execFileSync("git", ["-C", root, "-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
      env: { PATH: process.env.PATH, GIT_COMMITTER_DATE: `${Math.floor(time / 1000)} +0000` },
    });
  const commit = (time: number) => {
    git(["add", "-A"]);
    git(["commit", "-qm", "change"], time);
  };
  write("src/shop.js", OLD);
  write("src/other.js", "logger.flush();\n");
  write("logo.png", Buffer.from([137, 0, 1, 2]));
  git(["init", "-qb", "main"]);
  function check({ now = start + HOUR_MS, dueSeconds = [3600], files = [EDIT] as FileEdit[] } = {}) {
    const common = {
      id: "c",
      sessionId: "s",
      time: iso(start),
      service: "x",
      environment: "x",
      model: "m",
      dueSeconds,
    };
    const checker = new KeepChecker(new GitRepository(join(root, "src")), new LineDigests("shop", "secret"));
    const change = { ...common, ...digestChange({ repository: "shop", salt: "secret", files }) };
    return checker.check(change, now).checks.map(({ kept, lines }) => `${kept}/${lines}`);
  }
  return { root, write, git, commit, check };
}
type Repository = ReturnType<typeof repository>;

/** A repository with a past, and the agent's edit in its working tree. */
function edited(start = START) {
  const repo = repository(start);
  repo.commit(start - DAY_MS);
  repo.write("src/shop.js", EDIT.after);
  return repo;
}

describe.skipIf(!findProgram("git"))("on a real repository", () => {
  const shop = (text: string) => (repo: Repository) => repo.write("src/shop.js", text);
  const later = START + MINUTE_MS;

  test.each<[string, string, (repo: Repository) => unknown]>([
    ["left as it is", "5/5", () => {}],
    ["committed", "5/5", (repo) => repo.commit(later)],
    ["committed before it was recorded", "5/5", (repo) => repo.commit(START - MINUTE_MS)],
    ["reverted, though one of its lines was there before", "0/5", (repo) => repo.git(["checkout", "."])],
    ["deleted with its file", "0/5", ({ root }) => rmSync(join(root, "src/shop.js"))],
    ["partly deleted", "3/5", shop(OLD + LINES.slice(0, 3).join("\n"))],
    [
      "reformatted, on Windows",
      "5/5",
      shop(`\ufeff${EDIT.after.replace(/ {2}/g, "\t").replace(/'/g, '"').replace(/;?\n/g, "\r\n")}`),
    ],
    ["moved within its file", "5/5", shop(WRITTEN + OLD)],
    ["given other names", "5/5", shop(EDIT.after.replaceAll("items", "goods").replace(/\btotal\b/g, "sum"))],
    ["rewritten on one line", "4/5", shop(EDIT.after.replace("(add,", "(subtract,"))],
    [
      "in a file that was renamed on disk",
      "5/5",
      ({ root }) => renameSync(join(root, "src/shop.js"), join(root, "src/ü b.js")),
    ],
    [
      "in a file that was renamed in a commit",
      "5/5",
      (repo) => [repo.commit(later), repo.git(["mv", "src/shop.js", "store.js"]), repo.commit(later + MINUTE_MS)],
    ],
    [
      "moved to another file",
      "5/5",
      (repo) => [
        repo.write("src/shop.js", OLD),
        repo.write("src/other.js", `logger.flush();\n${WRITTEN}`),
        repo.commit(later),
      ],
    ],
    [
      "left only in an ignored build",
      "0/5",
      (repo) => [
        repo.write("src/shop.js", OLD),
        repo.write(".gitignore", "dist\n"),
        repo.write("dist/shop.js", WRITTEN),
      ],
    ],
  ])("code %s keeps %s lines", (_, expected, act) => {
    const repo = edited();
    act(repo);
    expect(repo.check()).toEqual([expected]);
  });

  test("a repository with no commit is checked, also by an absolute path", () => {
    const repo = repository();
    repo.write("top.js", WRITTEN);
    expect(repo.check({ files: [{ path: join(repo.root, "top.js"), after: WRITTEN }] })).toEqual(["5/5"]);
  });

  test("a late check finds in the history what was there at each interval", () => {
    const repo = edited();
    repo.commit(START + 10 * MINUTE_MS);
    repo.write("src/shop.js", OLD + LINES.slice(0, 2).join("\n"));
    repo.commit(START + 5 * HOUR_MS);
    repo.write("src/shop.js", OLD);
    repo.commit(START + 3 * DAY_MS);
    expect(repo.check({ now: START + 20 * DAY_MS, dueSeconds: [3600, 86_400, 604_800] })).toEqual([
      "5/5",
      "2/5",
      "0/5",
    ]);
  });

  test("the command checks what is due once, leaves the rest pending, and never takes another salt for a loss", async () => {
    const madeAt = Date.now() - HOUR_MS - MINUTE_MS;
    const repo = edited(madeAt);
    repo.write("src/shop.js", OLD + LINES.slice(0, 3).join("\n"));
    const service = await serve();
    const change = (id: string, time: number, salt: string, userId = "ann") => ({
      ...{ id, sessionId: "s", userId, time: iso(time) },
      ...digestChange({ repository: "shop", salt, files: [EDIT] }),
    });
    await service.post([
      change("due", madeAt, "secret"),
      change("young", Date.now(), "secret"),
      change("salted", madeAt, "other"),
      change("bo's", madeAt, "secret", "bo"),
    ]);
    const env = { TOOLNINES_URL: service.url, TOOLNINES_SALT: "secret" };
    const first = await runCli(["keep-rate", repo.root, "--user", "ann"], { env });
    expect(first.stdout).toContain(
      "Checked 1 change to shop. 1 change is pending.\n  Kept after 1 h: 3 of 5 lines (60.0%)",
    );
    expect(first.stderr).toContain("1 change was recorded with another salt");

    const second = JSON.parse((await runCli(["keep-rate", repo.root, "--user", "ann", "--json"], { env })).stdout);
    expect(second.checks).toEqual([]);
    expect(second.keepRate.slice(0, 2)).toMatchObject([
      {
        afterSeconds: 3600,
        keepRate: { value: 0.6, of: 5 },
        checkedChanges: 1,
        pendingChanges: 1,
        uncheckedChanges: 2,
      },
      { afterSeconds: 86_400, keepRate: { value: null }, pendingChanges: 4 },
    ]);
    const misnamed = await runCli(["keep-rate", repo.root, "--repository", "shoppe"], { env });
    expect(misnamed).toMatchObject({ code: 1, stderr: expect.stringContaining("--repository: shop") });
  });

  test("a folder outside any repository is refused with git's reason", () => {
    expect(() => new GitRepository(join(scratchFolder(), "absent"))).toThrow(/git cannot read .*absent/);
  });
});

describe("digests", () => {
  const digest = (after: string, before = "", salt = "secret") =>
    digestChange({ repository: "r", salt, files: [{ path: "src/shop.js", before, after }] });

  test("they hold no code, path or salt, and differ from salt to salt", () => {
    expect(JSON.stringify(digest(WRITTEN))).not.toMatch(/total|shop|secret/);
    expect(digest(WRITTEN, "", "other").files[0]?.lines[0]).not.toEqual(digest(WRITTEN).files[0]?.lines[0]);
  });

  test("they are the same in every release", () => {
    expect(JSON.stringify(digest("let total = 0;"))).toMatchInlineSnapshot(
      `"{"type":"code_change","repository":"r","saltId":"c863a47d","files":[{"name":"4474532afd98","lines":[{"digest":"d96e75f25fd2","masked":["87c95ba29a","e069fc2997"]}]}]}"`,
    );
  });

  test("trivial lines count for nothing", () => {
    expect(digest("}\n  });\n\n} else {\n  return;\n// ---\nend\n").files).toEqual([]);
  });

  test("reordering and re-indenting writes nothing new", () => {
    const holds = fc.property(fc.array(fc.string()), (lines) => {
      const shuffled = lines.toReversed().map((line) => `\t ${line} `);
      return digest(shuffled.join("\r\n"), lines.join("\n")).files.length === 0;
    });
    fc.assert(holds, { seed: 8 });
  });
});
