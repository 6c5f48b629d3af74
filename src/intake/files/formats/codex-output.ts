import { commandFailure, mcpFailure } from "../../../sdk/results/flagged-failure.ts";
import { unwrapJson } from "../../json/parse-json.ts";
import { asNumber, asObject, asText } from "../../json/values.ts";

export interface CodexOutput {
  /** The error's message, if the call failed. A command's starts with its exit code. */
  failure?: string | undefined;
  durationMs?: number | undefined;
  /** Whether the text has a shape that tells success from failure. */
  isKnown?: boolean;
  /** The process or script goes on, and a later call gets its result. */
  isRunning?: boolean;
  /** The result without its header, unless the header has said how the call ended. */
  body?: string;
}

/** A result is saved without its success bit. Where no report of the call has one, the start of the text tells. */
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
    "unable to (?:locate|process) image at",
    "(?:exec command|patch) rejected",
    "(?:Wall time[^\\n]{0,40}\\n)?aborted by user",
    "aborted\\s*$",
  ].join("|")})`,
);

const MCP_ERROR = /^(?:Wall time[^\n]{0,40}\nOutput:\s+)?(?:err: )?(?=tool call error)/;
const SCRIPT_ERROR = "Script error:\n";

const SHELL_HEADER =
  /^Exit code: (-?\d+)\n(?:Wall time: ([\d.]+) seconds\n?)?(?:Total output lines: \d+\n)?(?:Output:\n?)?/;
const EXEC_HEADER =
  /^(?:Chunk ID: \w+\n)?Wall time: ([\d.]+) seconds\n(?:Process exited with code (-?\d+)\n?)?(?:Process running[^\n]*\n?)?(?:Original token count: \d+\n)?(?:Output:\n?)?/;

/** What the text of a Codex tool result says of the call. Only its header counts, since output can quote one. */
export function readCodexOutput(text: string): CodexOutput {
  // What a script printed before its error is no part of the error.
  const scriptError = text.startsWith("Script failed") ? text.lastIndexOf(SCRIPT_ERROR) : -1;
  if (scriptError >= 0) return { failure: text.slice(scriptError + SCRIPT_ERROR.length), isKnown: true };
  if (FAILURE_STARTS.test(text)) return { failure: text, isKnown: true };
  if (MCP_ERROR.test(text)) return { failure: text.replace(MCP_ERROR, ""), isKnown: true };
  if (text.startsWith("Script running")) return { isKnown: true, isRunning: true };
  if (text.startsWith('{"content":') && text.includes('"isError":true')) {
    return { failure: mcpFailure(asObject(unwrapJson(text))), isKnown: true };
  }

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
  if (!exec) return { body: text };
  const isRunning = exec[0].includes("Process running");
  const output = commandOutput(Number(exec[2]), Number(exec[1]), rest.slice(exec[0].length));
  const isKnown = isRunning || exec[2] !== undefined;
  return { ...output, isRunning, isKnown, ...(!isKnown && { body: rest.slice(exec[0].length) }) };
}

function commandOutput(exitCode: number | undefined, seconds: number | undefined, output: string): CodexOutput {
  return {
    failure: commandFailure(exitCode, output),
    isKnown: exitCode !== undefined,
    durationMs: seconds !== undefined && seconds >= 0 ? Math.round(seconds * 1000) : undefined,
  };
}
