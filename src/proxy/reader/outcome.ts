import { readCodexOutput } from "../../intake/files/formats/codex-output.ts";
import { flaggedIn, textOf } from "../../intake/files/formats/content.ts";
import type { Api } from "../../sdk/exchange/digests.ts";
import { asObject, asObjects, asText, type Json } from "../../sdk/exchange/json.ts";
import { isFrameworkError } from "../../sdk/results/error-text.ts";
import { commandFailure } from "../../sdk/results/flagged-failure.ts";
import { judgeResult } from "../../sdk/results/judge-result.ts";
import type { Client } from "./identify.ts";
import type { ResultPart } from "./step.ts";

export interface AnsweredCall {
  api: Api;
  client: Client | undefined;
  tool: string;
  arguments: unknown;
  result: ResultPart;
}

export interface Outcome {
  /** The error's message, if the result says that the call failed. */
  failure?: string | undefined;
  /** What is left to be judged for a hidden failure. */
  result?: unknown;
  /** Only what the client measured. The time between two requests includes any wait for a person's approval. */
  durationMs?: number | undefined;
}

/** How a call ended, as far as its result says. */
export function outcomeOf(call: AnsweredCall): Outcome {
  const { api, client, tool, result } = call;
  if (api === "gemini") return geminiOutcome(call);
  const { source } = result;
  const text = textOf(source.content ?? source.output);
  if (source.is_error === true || source.status === "failed" || source.status === "error") return { failure: text };
  if (api === "anthropic-messages") {
    // Claude Code flags every command that fails, so this one has worked, whatever it printed.
    return client === "claude-code" && (tool === "Bash" || tool === "PowerShell") ? {} : { result: text };
  }
  if (source.type === "shell_call_output") return { failure: shellFailure(source) };
  return client === "codex" || CODEX_HEADER.test(text) ? codexOutcome(call, text) : unflaggedOutcome(call, text);
}

/** A flag or an exit code inside the result, the convention of starting it with "Error", or a framework's own words. */
function unflaggedOutcome({ tool, arguments: input }: AnsweredCall, text: string): Outcome {
  const returned = { tool, arguments: input, result: text };
  const isError = (text.startsWith("Error") || isFrameworkError(text)) && judgeResult(returned) !== undefined;
  return { failure: isError ? text : flaggedIn(returned), result: text };
}

/** The Responses API's own shell tool states how each command ended. */
export function shellFailure({ output }: Json): string | undefined {
  const failures = asObjects(output).map(({ outcome, stdout, stderr }) => {
    const { type, exit_code: exitCode } = asObject(outcome);
    if (type === "timeout") return "Command timed out";
    return commandFailure(Number(exitCode), [stdout, stderr].flatMap((text) => asText(text) ?? []).join("\n"));
  });
  return failures.find(Boolean);
}

/** Forks of Codex, and apps built on it, send these under other names. */
const CODEX_HEADER =
  /^(?:Exit code: -?\d+\n|Chunk ID: \w+\n|Script (?:completed|failed)\n)?Wall time:? [\d.]+ seconds\n/;

function codexOutcome(call: AnsweredCall, text: string): Outcome {
  if (text.startsWith("Script completed")) {
    // What the script's own calls returned shows only where it printed that, each in a block after the header.
    const printed = asObjects(call.result.source.output).slice(1);
    const failures = printed.map((block) => flaggedIn({ tool: call.tool, result: asText(block.text) ?? "" }));
    return { failure: failures.find(Boolean) };
  }
  const { failure, body, durationMs, isRunning } = readCodexOutput(text);
  const outcome = body === undefined ? { failure } : unflaggedOutcome(call, body);
  return { ...outcome, durationMs: isRunning ? undefined : durationMs };
}

const UNTRUSTED = /^<untrusted_context>\n|\n<\/untrusted_context>$/g;
/** Gemini CLI puts these lines after what the command printed. It leaves the exit code out when that is 0. */
const SHELL_FOOTER = /\nExit Code: (-?\d+)(?:\n(?:Signal|Background PIDs|Process Group PGID): [^\n]*)*$/;
const FOOTER_LENGTH = 2000;

/** The API's guide has a function put its result under `output`, and a failure under `error`. */
function geminiOutcome(call: AnsweredCall): Outcome {
  const response = asObject(call.result.source.response);
  const { error } = response;
  if (error && (typeof error !== "object" || Object.keys(error).length > 0)) {
    return {
      failure: asText(error) ?? asText(asObject(error).message) ?? asText(response.message) ?? JSON.stringify(error),
    };
  }
  const [only, ...others] = Object.values(response);
  if (typeof only !== "string" || others.length > 0) return unflaggedOutcome(call, call.result.text);
  const text = only.replace(UNTRUSTED, "");
  if (call.tool !== "run_shell_command") return unflaggedOutcome(call, text);
  if (/^Command was (?:automatically )?cancelled/.test(text)) return { failure: text };
  const footer = SHELL_FOOTER.exec(text.slice(-FOOTER_LENGTH));
  const output = text.slice(0, text.length - (footer?.[0].length ?? 0)).replace(/^Output: /, "");
  return { failure: commandFailure(Number(footer?.[1]), output) };
}

/**
 * The run times in Claude Code's header, such as `Bash=742;Read=9`, which leave out approvals. It lists only the calls
 * that ran, so a tool's times are used only when there is one for each of its results.
 */
export function statedDurations(header: string | undefined, tools: readonly string[]): (number | undefined)[] {
  const entries = (header?.split(";") ?? []).map((entry) => entry.split("="));
  return tools.map((tool, position) => {
    const times = entries
      .filter(([name]) => name === tool)
      .map(([, ms]) => (/^\d{1,9}$/.test(ms ?? "") ? Number(ms) : undefined));
    const positions = tools.flatMap((other, index) => (other === tool ? index : []));
    return times.length === positions.length ? times[positions.indexOf(position)] : undefined;
  });
}
