import { unwrapJson } from "../../json/parse-json.ts";
import { asNumber, asObject, asText } from "../../json/values.ts";

export interface CodexOutput {
  /** The error's message, if the call failed. A command's starts with its exit code. */
  failure?: string | undefined;
  durationMs?: number | undefined;
}

/** Codex drops the success bit when it saves a result, so a failure shows only in how the text starts. */
const FAILURE_STARTS = new RegExp(
  `^(?:${[
    "apply_patch verification failed",
    "(?:exec_command|write_stdin) failed",
    "collab [^\\n]{0,60}failed",
    "resources/[\\w/]{1,40} failed",
    "failed to parse function arguments",
    "unsupported (?:custom tool )?call",
    "execution error",
    "failed in sandbox",
    "Script failed",
    "(?:exec command|patch) rejected",
    "(?:Wall time[^\\n]{0,40}\\n)?aborted by user",
    "aborted\\s*$",
  ].join("|")})`,
);

const SHELL_HEADER =
  /^Exit code: (-?\d+)\n(?:Wall time: ([\d.]+) seconds\n?)?(?:Total output lines: \d+\n)?(?:Output:\n?)?/;
const EXEC_HEADER =
  /^(?:Chunk ID: \w+\n)?Wall time: ([\d.]+) seconds\n(?:Process exited with code (-?\d+)\n?)?(?:Process running[^\n]*\n?)?(?:Original token count: \d+\n)?(?:Output:\n?)?/;

/** What the text of a Codex tool result says of the call. Only its header counts, since output can quote one. */
export function readCodexOutput(text: string): CodexOutput {
  if (FAILURE_STARTS.test(text)) return { failure: text };

  if (text.startsWith("{") && text.includes('"exit_code"')) {
    const { output, metadata } = asObject(unwrapJson(text));
    const { exit_code: exitCode, duration_seconds: seconds } = asObject(metadata);
    return commandOutput(asNumber(exitCode), asNumber(seconds), asText(output) ?? "");
  }
  const shell = SHELL_HEADER.exec(text);
  if (shell) return commandOutput(Number(shell[1]), Number(shell[2]), text.slice(shell[0].length));

  // The command is echoed first, and may span lines.
  const rest = text.startsWith("Command: ") ? text.slice(text.search(/\n(?:Chunk ID: \w+\n)?Wall time: /) + 1) : text;
  const exec = EXEC_HEADER.exec(rest);
  return exec ? commandOutput(Number(exec[2]), Number(exec[1]), rest.slice(exec[0].length)) : {};
}

function commandOutput(exitCode: number | undefined, seconds: number | undefined, output: string): CodexOutput {
  return {
    failure: exitCode ? `Exit code ${exitCode}\n${output}`.trimEnd() : undefined,
    durationMs: seconds !== undefined && seconds >= 0 ? Math.round(seconds * 1000) : undefined,
  };
}
