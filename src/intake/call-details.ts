import type { Rule } from "../classify/classify.ts";
import type { ClassifySettings } from "../classify/settings.ts";
import { isShellTool, shellProgram } from "../classify/shell-program.ts";
import type { ToolCall, ToolError } from "../events/tool-call.ts";
import { parseArguments } from "../events/tool-call.ts";
import { contentText } from "../sdk/results/flagged-failure.ts";
import { judgeResult } from "../sdk/results/judge-result.ts";
import { ignoresTool, type ResultRules } from "../sdk/results/rules.ts";
import { memo } from "../shared/memo.ts";
import { createArgumentCapture } from "./arguments.ts";
import { createFailureDescriber, type DescribedFailure } from "./failure.ts";
import type { PrivacySettings } from "./privacy-settings.ts";
import { createSecretKeyTest, type Redact } from "./redact.ts";

/** What may be stored of a call's arguments and error. Text that is not kept is empty. */
export interface CallDetails {
  argumentShape: string;
  argumentValues: string;
  program: string;
  failure: DescribedFailure | undefined;
  isHidden: boolean;
}

/** The error of a call that reported success: the one that its sender found, or else the one in its result. */
export function hiddenErrorOf(call: ToolCall, rules: ResultRules): ToolError | undefined {
  const { tool, status, result, hiddenError } = call;
  if (status !== "ok" || (hiddenError === undefined && result === undefined)) return undefined;
  if (ignoresTool(rules, tool)) return undefined;
  return hiddenError ?? judgeResult({ tool, result, arguments: parseArguments(call.arguments) }, rules)?.error;
}

/** A call that failed may say why in its result alone. */
function reportedErrorOf({ tool, error, result }: ToolCall): ToolError | undefined {
  if (error?.message || result === undefined) return error;
  return { ...(judgeResult({ tool, result })?.error ?? { message: contentText(result) }), ...error };
}

export function createCallReader(
  config: ClassifySettings & PrivacySettings,
  redact: Redact,
  rules: readonly Rule[],
): (call: ToolCall) => CallDetails {
  const capture = createArgumentCapture(redact, createSecretKeyTest(config));
  const describe = createFailureDescriber(config, redact, rules);
  const [shellTools, programs] = [memo<boolean>(200_000), memo<string>(200_000)];
  return (call) => {
    const args = config.captureArguments === "none" ? undefined : parseArguments(call.arguments);
    const hiddenError = hiddenErrorOf(call, config.hiddenFailures);
    const isHidden = hiddenError !== undefined;
    const [hasArguments, failed] = [args !== undefined, isHidden || call.status === "error"];
    const program = hasArguments && shellTools(call.tool, isShellTool) ? programs(shellProgram(args), redact) : "";
    return {
      argumentShape: hasArguments ? capture.shape(args) : "",
      argumentValues: hasArguments && failed && config.captureArguments === "values" ? capture.values(args) : "",
      program,
      failure: failed ? describe(call.tool, program, hiddenError ?? reportedErrorOf(call)) : undefined,
      isHidden,
    };
  };
}
