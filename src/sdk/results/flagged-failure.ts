import { shorten } from "../errors.ts";
import { asObject, asText, type Json } from "../exchange/json.ts";

const EXIT_CODE_KEYS = [
  "exit_code",
  "exitCode",
  "ExitCode",
  "returncode",
  "return_code",
  "returnCode",
  "exit_status",
  "exitStatus",
];
const OUTPUT_KEYS = ["output", "stdout", "stderr", "error"];
const MAX_BLOCKS = 20;

/** The text of MCP's content, which is a string or a list of blocks. */
export function contentText(content: unknown): string {
  const parts = Array.isArray(content) ? content.slice(0, MAX_BLOCKS).map((block) => asObject(block).text) : [content];
  return shorten(parts.flatMap((part) => (asText(part) ? shorten(part as string) : [])).join("\n"));
}

/** The message of an MCP result, or of one modelled on it, that is flagged as an error. */
export function mcpFailure(result: Json): string | undefined {
  if (result.isError !== true && result.is_error !== true) return undefined;
  return contentText(result.content) || contentText(result.error) || contentText(result.message);
}

export const hasOutput = (result: Json): boolean => OUTPUT_KEYS.some((key) => key in result) || "content" in result;

export function commandFailure(exitCode: number | undefined, output: string): string | undefined {
  return exitCode ? `Exit code ${exitCode}\n${output}`.trimEnd() : undefined;
}

/** The exit code that a command's result states of itself. Data deeper inside says nothing. */
export function exitCodeOf(result: Json): number | undefined {
  for (const fields of [result, asObject(result.metadata)]) {
    for (const key of EXIT_CODE_KEYS) {
      const value = fields[key];
      const isNumber = typeof value === "number" || (typeof value === "string" && /^-?\d{1,10}$/.test(value));
      if (isNumber && Number.isInteger(Number(value))) return Number(value);
    }
  }
  // Node's name for it, which is an exit code only beside both streams.
  const isCommand = "stdout" in result && "stderr" in result;
  return isCommand && Number.isInteger(result.code) ? Number(result.code) : undefined;
}

/** The message of a result that says that it failed, by a flag or an exit code. */
export function flaggedFailure(result: Json, exitCode: number | undefined): string | undefined {
  const flagged = mcpFailure(result);
  if (!exitCode) return flagged;
  const output = OUTPUT_KEYS.flatMap((key) => contentText(asText(result[key])) || []).join("\n");
  return commandFailure(exitCode, shorten(output || (flagged ?? "")));
}
