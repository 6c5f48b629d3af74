import { parseArguments, type ToolCall } from "../events/tool-call.ts";
import { contentText } from "../sdk/results/flagged-failure.ts";
import { judgeResult } from "../sdk/results/judge-result.ts";
import { ignoresTool, type ResultRules } from "../sdk/results/rules.ts";
import { sizeOf } from "../sdk/size.ts";

/**
 * The call with what may be kept of its result: the size, and the error if it is one. Every source does this as
 * early as it can, so that no result is held in memory or sent on. Doing it again changes nothing.
 */
export function withResultJudged(given: ToolCall, rules: ResultRules = {}): ToolCall {
  if (given.result === undefined && given.hiddenError === undefined) return given;
  const { result, hiddenError, ...call } = given;
  const { tool, status, error } = call;
  if (result !== undefined) call.resultSize ??= sizeOf(result);
  if (status === "ok") {
    if (ignoresTool(rules, tool)) return call;
    const found = hiddenError ?? judgeResult({ tool, result, arguments: parseArguments(call.arguments) }, rules)?.error;
    return found ? { ...call, hiddenError: found } : call;
  }
  if (error?.message || result === undefined) return call;
  // A call that failed may say why in its result alone.
  const inResult = judgeResult({ tool, result }, rules)?.error ?? { message: contentText(result) };
  return { ...call, error: { ...inResult, ...error, message: inResult.message } };
}
