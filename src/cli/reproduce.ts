import { existsSync, mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import { outsidePaths } from "../repair/reproduce/hazards.ts";
import type { CapturedCall, Reproduction } from "../repair/reproduce/reproduction.ts";
import { type CallResult, overallVerdict, runCall, type TestResult } from "../repair/reproduce/runner.ts";
import { isUnedited, type RunSettings, testFileOf, withDigest } from "../repair/reproduce/test-file.ts";
import type { ResultRules } from "../sdk/results/rules.ts";
import { messageOf, UserError } from "../shared/errors.ts";
import { truncate } from "../shared/format.ts";
import { SECOND_MS } from "../shared/time.ts";
import { ServiceClient } from "./client.ts";
import type { ServiceOptions } from "./options.ts";
import { plain, print, printJson, tell } from "./output.ts";

export interface ReproduceOptions extends ServiceOptions, Omit<RunSettings, "root" | "timeoutMs"> {
  write?: string;
  allowShell?: boolean;
  dryRun?: boolean;
  timeout: number;
}

type Answer = Reproduction & { title: string; resultRules: ResultRules };

const EXIT_CODES: Record<TestResult, number> = { green: 0, red: 1, cannot_tell: 3 };
const LABELS: Record<TestResult, string> = { green: "green", red: "red", cannot_tell: "cannot tell" };
const SUMMARIES: Record<TestResult, string> = {
  green: "Green: the fault does not show. That proves a fix only if this was red before it.",
  red: "Red: the fault shows.",
  cannot_tell: "Cannot tell whether the fault is there.",
};

export async function reproduce(id: string, options: ReproduceOptions): Promise<void> {
  // Node exits with 0 when a reader such as `head` stops early, and that must not read as green.
  process.exitCode = EXIT_CODES.cannot_tell;
  try {
    process.exitCode = EXIT_CODES[await run(id, options)];
  } catch (error) {
    tell(`toolnines: ${plain(messageOf(error))}`);
  }
}

async function run(id: string, options: ReproduceOptions): Promise<TestResult> {
  const { url, json, write, dryRun, allowShell = false } = options;
  const settings = settingsOf(options);
  const path = `/api/v1/repairs/${encodeURIComponent(id.trim())}/reproduction`;
  const { title, calls, resultRules } = await new ServiceClient(url).json<Answer>("GET", path);
  const say = json ? tell : print;

  say(plain(title));
  if (calls.length === 0) say("No failed tool call is stored for it, so there is nothing to run.");
  for (const [index, call] of calls.entries()) say(`\n${describeCall(call, index)}`);
  if (write && calls.length > 0) {
    writeTest(write, calls, settings);
    say(`\nWrote the test. Run it with: node --test ${write}`);
  }
  say("");

  const results: CallResult[] = [];
  for (const [index, call] of calls.entries()) {
    const result: CallResult = dryRun
      ? { verdict: "cannot_tell", reason: "It was not run: this is a dry run." }
      : await runCall(call, { ...settings, allowShell }, resultRules);
    results.push(result);
    say(`Call ${index + 1}: ${LABELS[result.verdict]}. ${truncate(plain(result.reason), 600)}`);
  }
  const verdict = overallVerdict(results);
  say([SUMMARIES[verdict], ...(verdict === "cannot_tell" ? hintsFor(calls, results, allowShell) : [])].join("\n"));
  if (json) printJson({ verdict, calls: calls.map((call, index) => ({ ...call, ...results[index] })) });
  return verdict;
}

function settingsOf({ module, mcp, fixture, accept, timeout, dryRun, write }: ReproduceOptions): RunSettings {
  if (!module && !mcp && !dryRun) throw new UserError("Name the tools, with --module FILE or --mcp COMMAND.");
  const stat = (path: string) => statSync(path, { throwIfNoEntry: false });
  if (module && !stat(module)?.isFile()) throw new UserError(`--module: there is no file ${module}`);
  if (fixture && !stat(fixture)?.isDirectory()) throw new UserError(`--fixture: there is no folder ${fixture}`);
  if (write && !/\.m?js$/.test(write))
    throw new UserError("--write: the test is an ES module, so end its name in .mjs");
  if (write && existsSync(write) && !isUnedited(readFileSync(write, "utf8"))) {
    throw new UserError(
      `--write: ${write} exists, and this command did not write it as it is. Remove it, or name another.`,
    );
  }
  return { root: process.cwd(), module, mcp, fixture, accept, timeoutMs: timeout * SECOND_MS };
}

/** Whole, and with escapes for what a terminal would hide or act on. */
function describeCall({ tool, arguments: input, toolState, failedWith }: CapturedCall, index: number): string {
  const shown = (value: unknown): string =>
    JSON.stringify(value).replace(/[\p{Cc}\p{Cf}]/gu, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`);
  const files = Object.keys(toolState?.files ?? {});
  const outside = outsidePaths(input, files);
  return [
    `Call ${index + 1}: ${plain(tool)} ${input === null ? "(arguments not kept)" : shown(input)}`,
    `  failed with: ${plain(failedWith)}`,
    files.length > 0 && `  attached files: ${shown(files)}`,
    toolState?.values && `  attached values: ${shown(toolState.values)}`,
    outside.length > 0 && `  outside the scratch folder: ${shown(outside)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** Paths are written relative, so that the test works in any checkout. */
function writeTest(file: string, calls: readonly CapturedCall[], settings: RunSettings): void {
  mkdirSync(dirname(file), { recursive: true });
  // The test finds itself by its real path.
  const folder = realpathSync(dirname(file));
  // The words of a command start from where it was typed.
  const root = settings.mcp ? settings.root : folder;
  const pathFrom = (start: string, path: string): string => relative(start, path).replaceAll("\\", "/") || ".";
  const [module, fixture] = [settings.module, settings.fixture].map(
    (path) => path && pathFrom(root, realpathSync(path)),
  );
  writeFileSync(file, withDigest(testFileOf(calls, { ...settings, root: pathFrom(folder, root), module, fixture })));
}

function hintsFor(calls: readonly CapturedCall[], results: readonly CallResult[], allowShell: boolean): string[] {
  const says = (pattern: RegExp): boolean => results.some(({ reason }) => pattern.test(reason));
  const hasGaps = calls.some((call) => call.arguments !== null && call.gaps.length + call.stateGaps.length > 0);
  return [
    !allowShell &&
      calls.some(({ isShellLike }) => isShellLike) &&
      "Read the arguments above. If they are safe here, add --allow-shell. The scratch folder is no sandbox.",
    hasGaps && "Save the test with --write, put the missing values into it, and run it with node --test.",
    calls.some((call) => call.arguments === null) &&
      "Arguments are kept when they are sent and `captureArguments` is `values`.",
    says(/^It fails in another way/) &&
      "If the tool needs files, give --fixture DIR or attach them with the SDK's `stateOf`. If that error is the fix, give --accept TEXT.",
    says(/^The fault is a missing file/) && "Give it the files that it should find, with --fixture DIR.",
    says(/Unknown file extension/) && "For TypeScript, name a loader, as in NODE_OPTIONS='--import tsx'.",
  ].filter((hint) => typeof hint === "string");
}
