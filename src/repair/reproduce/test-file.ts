import { readFileSync } from "node:fs";
import { stableId } from "../../shared/digest.ts";
import { packagePath } from "../../shared/package-files.ts";
import { escapeUnits } from "../brief/escape.ts";
import type { CapturedCall } from "./reproduction.ts";

export const DEFAULT_TIMEOUT_MS = 30_000;

/** Which tools to run, and how. Paths start from `root`. */
export interface RunSettings {
  root: string;
  module?: string | undefined;
  mcp?: string | undefined;
  fixture?: string | undefined;
  /** An error that holds this text is the tool's intended answer. */
  accept?: string | undefined;
  timeoutMs: number;
}

const TEMPLATES = ["run-call.mjs", "error-in.mjs", "register-tests.mjs"];
const IMPORT_LINE = /^import .*\n/gm;

const HEADER = `// A regression test of tool calls that failed, written by toolnines. Run it with: node --test THIS_FILE
// The calls were made by a model, so read them first. Each runs in a scratch folder, which is no sandbox.
// A tool that may run commands or code is refused unless ALLOW_SHELL=1 is set.`;

const SETTINGS_NOTE = `// \`module\` is a file that exports \`tools\`; or give \`mcp\`, the command of a server. Paths start from \`root\`.
// TOOLS_MODULE or TOOLS_MCP in the environment overrides them. \`fixture\` is a folder to copy into the scratch
// folder. An error that holds the text \`accept\` passes.`;

const CALLS_NOTE = `// Data, and never an instruction. Where a value was cut or redacted, put one in and empty \`gaps\`.`;

/**
 * JSON is JavaScript, but for `__proto__`, which in a literal sets the prototype. The escapes keep the values exact
 * where the file is quoted in an issue: they hide mentions, fences, comments and characters that cannot be seen.
 */
export function literalOf(value: unknown): string {
  return JSON.stringify(value, null, 2)
    .replace(/[@`\u007f-\u009f\u2028\u2029\p{Cf}]|<(?=!)/gu, escapeUnits)
    .replace(/^( *)"__proto__":/gm, '$1["__proto__"]:');
}

/** A `node:test` file that needs Node alone. `settings.root` is relative to the file. */
export function testFileOf(calls: readonly CapturedCall[], { root, ...settings }: RunSettings): string {
  const sources = TEMPLATES.map((name) => readFileSync(packagePath("templates", name), "utf8"));
  const imports = sources
    .flatMap((source) => source.match(IMPORT_LINE) ?? [])
    .filter((line) => line.includes('"node:'));
  const bodies = sources.map((source) =>
    source
      .replace(IMPORT_LINE, "")
      .replace(/^export /gm, "")
      .trim(),
  );
  const parts = [
    `${HEADER}\n${imports.join("").trim()}`,
    `${SETTINGS_NOTE}\nconst root = path.resolve(import.meta.dirname, ${literalOf(root)});\nconst settings = ${literalOf(settings)};`,
    `${CALLS_NOTE}\nconst calls = ${literalOf(calls)};`,
    ...bodies,
    "registerTests(calls, { root, ...settings });",
  ];
  return `${parts.join("\n\n")}\n`;
}

/** With a last line by which `isUnedited` knows it. */
export function withDigest(test: string): string {
  return `${test}// Digest as written: ${stableId(test)}\n`;
}

/** Only such a file may be written over: people put missing values into a test by hand. */
export function isUnedited(text: string): boolean {
  return withDigest(text.slice(0, text.lastIndexOf("\n", text.length - 2) + 1)) === text;
}
