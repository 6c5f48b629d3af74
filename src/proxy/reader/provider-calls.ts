import { textOf } from "../../intake/files/formats/content.ts";
import type { ToolFailure } from "../../sdk/events.ts";
import type { Api } from "../../sdk/exchange/digests.ts";
import { asObject, asObjects, asText, type Json } from "../../sdk/exchange/json.ts";
import { commandFailure } from "../../sdk/results/flagged-failure.ts";
import { shellFailure } from "./outcome.ts";

/** A tool that the provider ran itself. Its result is in the response. */
export interface ProviderCall {
  tool: string;
  arguments?: unknown;
  error: ToolFailure | undefined;
}

export function providerCalls(api: Api, request: Json, response: Json): ProviderCall[] {
  if (api === "anthropic-messages") return anthropicCalls(request, response);
  if (api === "openai-responses") return asObjects(response.output).flatMap(openaiCall);
  return api === "gemini" ? geminiCalls(response) : [];
}

/** No bug of the harness can be behind these, so none is left as Unknown. */
const CLASS_OF_CODE: readonly (readonly [RegExp, string])[] = [
  [/^invalid_|_too_long$|_too_large$|^string_not_found$/, "InvalidArguments"],
  [/^max_uses_exceeded$|^url_not_allowed$|^url_not_in_prior_context$/, "UserAborted"],
  [/^url_not_accessible$|^unsupported_content_type$|^file_not_found$/, "UnexpectedEnvironment"],
  [/time_exceeded$|deadline_exceeded$/i, "Timeout"],
];

function failureWithCode(code: string): ToolFailure {
  return { message: code, code, class: CLASS_OF_CODE.find(([pattern]) => pattern.test(code))?.[1] ?? "ProviderError" };
}

const withMessage = (message: string | undefined): ToolFailure | undefined =>
  message === undefined ? undefined : { message };

function anthropicCalls(request: Json, response: Json): ProviderCall[] {
  const blocks = asObjects(response.content);
  // After a pause, the result opens the next response.
  const paused = asObjects(request.messages).findLast(({ role }) => role === "assistant");
  const uses = [...asObjects(paused?.content), ...blocks];
  return blocks.flatMap((block) => {
    const kind = /^(\w+)_tool_result$/.exec(asText(block.type) ?? "")?.[1];
    if (!kind) return [];
    const use = uses.find(({ id }) => id !== undefined && id === block.tool_use_id);
    const { error_code: code, return_code: exitCode, stderr } = asObject(block.content);
    const message =
      block.is_error === true ? textOf(block.content) : commandFailure(Number(exitCode), asText(stderr) ?? "");
    const error = typeof code === "string" ? failureWithCode(code) : withMessage(message);
    return { tool: asText(use?.name) ?? kind, arguments: use?.input, error };
  });
}

const RUN_BY_OPENAI = /^(web_search|file_search|code_interpreter|image_generation|mcp)_call$/;

function openaiCall(item: Json, _index: number, items: readonly Json[]): ProviderCall[] {
  if (item.type === "shell_call_output") {
    const call = items.find(({ type, call_id: id }) => type === "shell_call" && id === item.call_id);
    return [{ tool: "shell", arguments: call?.action, error: withMessage(shellFailure(item)) }];
  }
  const kind = RUN_BY_OPENAI.exec(asText(item.type) ?? "")?.[1];
  // Any other status is that of a response that was cut short.
  if (!kind || ![undefined, "completed", "failed"].includes(asText(item.status))) return [];
  const { message, content } = asObject(item.error);
  const stated = item.error ? (asText(item.error) ?? asText(message) ?? textOf(content)) : undefined;
  const error = withMessage(stated) ?? (item.status === "failed" ? failureWithCode("failed") : undefined);
  return [{ tool: asText(item.name) ?? kind, arguments: item.arguments ?? item.action, error }];
}

function geminiCalls(response: Json): ProviderCall[] {
  const [candidate] = asObjects(response.candidates);
  return asObjects(asObject(candidate?.content).parts).flatMap(({ codeExecutionResult: result }) => {
    if (!result) return [];
    const { outcome, output } = asObject(result);
    const failed = { message: asText(output), class: "UnexpectedEnvironment" };
    const error =
      outcome === "OUTCOME_FAILED"
        ? failed
        : outcome === "OUTCOME_DEADLINE_EXCEEDED"
          ? failureWithCode(outcome)
          : undefined;
    return { tool: "code_execution", error };
  });
}
