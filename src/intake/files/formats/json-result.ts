import { unwrapJson } from "../../json/parse-json.ts";
import { asNumber, asObject, asText, type JsonObject } from "../../json/values.ts";
import { textOf } from "./content.ts";

const EXIT_CODE_KEYS = [
  "exit_code",
  "exitCode",
  "returncode",
  "return_code",
  "returnCode",
  "exit_status",
  "exitStatus",
];
const OUTPUT_KEYS = ["output", "stdout", "stderr", "error"];
/** Most results are no failure, and some are large, so they are searched before they are parsed. */
const MAY_STATE_FAILURE = new RegExp(`"(?:${[...EXIT_CODE_KEYS, "isError", "is_error"].join("|")})"`);

export function commandFailure(exitCode: number | undefined, output: string): string | undefined {
  return exitCode ? `Exit code ${exitCode}\n${output}`.trimEnd() : undefined;
}

/** The error in an MCP result, if it is flagged as one. */
export function mcpFailure(result: JsonObject): string | undefined {
  if (result.isError !== true && result.is_error !== true) return undefined;
  return textOf(result.content) || (asText(result.error) ?? asText(result.message) ?? "");
}

/** The error that a result in JSON states by a flag or an exit code of its own. Data deeper inside says nothing. */
export function failureInJson(text: string): string | undefined {
  if (!MAY_STATE_FAILURE.test(text)) return undefined;
  const result = asObject(unwrapJson(text));
  const exitCode = [result, asObject(result.metadata)]
    .flatMap((fields) => EXIT_CODE_KEYS.map((key) => Number(asText(fields[key]) ?? asNumber(fields[key]))))
    .find(Number.isInteger);
  const output = OUTPUT_KEYS.flatMap((key) => asText(result[key]) ?? []).join("\n");
  const flagged = mcpFailure(result);
  return commandFailure(exitCode, output || (flagged ?? "")) ?? (flagged === "" ? text : flagged);
}
