import type { Site } from "../../model/links.ts";
import { codeBlock, inlineCode } from "../brief/escape.ts";
import type { Reproduction } from "./reproduction.ts";
import { DEFAULT_TIMEOUT_MS, testFileOf } from "./test-file.ts";

/** GitHub takes 65,536 characters, and the tracker adds a marker. */
const MAX_BRIEF_LENGTH = 64_000;

const shellWord = (word: string): string => (/^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** The brief's section on how to run the fault. Empty when no failing call is stored. */
export function reproductionSection(id: string, { calls }: Reproduction, { publicUrl }: Site): string {
  const [first] = calls;
  if (!first) return "";
  if (first.arguments === null) {
    return "The arguments were not kept, so no call can be run again. Write a test from the error, and see it fail before the fix.";
  }
  const url = publicUrl ? ` --url ${shellWord(publicUrl)}` : "";
  const listed = (gaps: readonly string[]): string => gaps.map((gap) => inlineCode(gap)).join(", ");
  return [
    "Run this before you change anything, and see it red. Green proves a fix only after a red run.",
    codeBlock(
      `toolnines reproduce ${shellWord(id)} --module FILE${url} --write ${shellWord(`reproduce-${id.slice(0, 8)}.test.mjs`)}`,
      2000,
      "sh",
    ),
    "FILE exports the harness's `tools`; for an MCP server, give `--mcp COMMAND` in its place. It exits 1 while the fault " +
      "shows, swallowed or not, 0 once it is gone, and 3 when it cannot tell. " +
      "If the right fix is to refuse the call, name the new error with `--accept TEXT`. Commit the test with the fix.",
    calls.some(({ isShellLike }) => isShellLike) &&
      "**This tool may run commands or code, and a model wrote its arguments.** It is refused without `--allow-shell` " +
        "(for the test, `ALLOW_SHELL=1`). Read the arguments first, and run them only in a sandbox.",
    first.gaps.length > 0 && `It cannot tell until you put values into the test: ${listed(first.gaps)}.`,
    first.stateGaps.length > 0 && `It cannot be green until you put values into the test: ${listed(first.stateGaps)}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** The test comes last, since it is long, and is left out rather than cut. */
export function withTest(brief: string, { calls }: Reproduction): string {
  if (calls.every((call) => call.arguments === null)) return brief;
  const test = testFileOf(calls, { root: ".", module: "", timeoutMs: DEFAULT_TIMEOUT_MS }).trimEnd();
  const whole = [
    brief,
    "## The test",
    "It needs Node alone. Save it as a `.test.mjs` file, set `module` or `mcp` at its top, and run it with `node --test`. " +
      'Before the fix it must fail with "The fault shows".',
    codeBlock(test, Number.POSITIVE_INFINITY, "js"),
  ].join("\n\n");
  return whole.length <= MAX_BRIEF_LENGTH
    ? whole
    : `${brief}\n\nThe test is too long to show here. \`--write\` saves it.`;
}

/** The command and the test, without the rest of the brief. */
export function reproductionMarkdown(id: string, reproduction: Reproduction, site: Site): string {
  const section = reproductionSection(id, reproduction, site);
  return section
    ? withTest(section, reproduction)
    : "No failed tool call is stored for it, so there is nothing to run.";
}
