import type { FileEdit } from "../../../sdk/code-change.ts";
import { commandFailure, mcpFailure } from "../../../sdk/results/flagged-failure.ts";
import { asNumber, asObject, asText, type JsonObject } from "../../json/values.ts";
import { textOf, toolName } from "./content.ts";
import { codexFileChanges } from "./edits.ts";

/** What Codex recorded of a call for its own interface. Unlike the result that the model saw, it says if it failed. */
export interface CallReport {
  callId: string;
  tool: string;
  input: unknown;
  output: string;
  failure: string | undefined;
  durationMs: number | undefined;
  edits?: FileEdit[];
}

type Reading = Omit<CallReport, "callId" | "durationMs">;

/** By the type of the event, or of the item in an `item_completed` event, which has taken its place. */
const READERS = new Map<unknown, (report: JsonObject) => Reading>([
  ["exec_command_end", readCommand],
  ["CommandExecution", readCommand],
  ["mcp_tool_call_end", readMcpCall],
  ["McpToolCall", readMcpCall],
  ["patch_apply_end", readPatch],
  ["FileChange", readPatch],
  ["dynamic_tool_call_response", readDynamicCall],
  ["DynamicToolCall", readDynamicCall],
]);

/** Undefined for an event about anything else, and for a command that the user ran. */
export function readCallReport(report: JsonObject): CallReport | undefined {
  const callId = asText(report.call_id) ?? asText(report.id);
  const reading = READERS.get(report.type)?.(report);
  if (!reading || callId === undefined || report.source === "user_shell") return undefined;
  const { secs, nanos } = asObject(report.duration);
  const durationMs = typeof secs === "number" ? Math.round(secs * 1e3 + (asNumber(nanos) ?? 0) / 1e6) : undefined;
  if (report.status === "declined") return { ...reading, callId, durationMs, failure: "The call was rejected by user" };
  const hasFailed = report.status === "failed" || report.success === false;
  return { ...reading, callId, durationMs, failure: reading.failure ?? (hasFailed ? reading.output : undefined) };
}

const streamsOf = ({ stdout, stderr }: JsonObject): string => [stdout, stderr].filter(asText).join("\n");

function readCommand(report: JsonObject): Reading {
  const { command, source } = report;
  const output = asText(report.aggregated_output) ?? streamsOf(report);
  const failure = commandFailure(asNumber(report.exit_code), output);
  if (source === "unified_exec_interaction") {
    return { tool: "write_stdin", input: { chars: report.interaction_input }, output, failure };
  }
  // Codex puts a shell and its flags before what the model wrote.
  const script: unknown = Array.isArray(command) ? command.at(-1) : command;
  return source === "agent"
    ? { tool: "shell_command", input: { command: script }, output, failure }
    : { tool: "exec_command", input: { cmd: script }, output, failure };
}

function readMcpCall(report: JsonObject): Reading {
  const call = asObject(report.invocation ?? report);
  const { Ok: result = report.result, Err: error = asObject(report.error).message } = asObject(report.result);
  const output = asText(error) ?? textOf(asObject(result).content);
  const failure = asText(error) ?? mcpFailure(asObject(result));
  return { tool: toolName(call.tool), input: call.arguments ?? undefined, output, failure };
}

function readPatch(report: JsonObject): Reading {
  const edits = codexFileChanges(report.changes);
  const input = { paths: Object.keys(asObject(report.changes)) };
  return { tool: "apply_patch", input, output: streamsOf(report), failure: undefined, edits };
}

function readDynamicCall({ tool, arguments: input, content_items: content, error }: JsonObject): Reading {
  return { tool: toolName(tool), input, output: textOf(content), failure: asText(error) };
}
