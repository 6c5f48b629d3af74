import type { Rule } from "../classify/classify.ts";
import type { ClassifySettings } from "../classify/settings.ts";
import { isShellTool, shellProgram } from "../classify/shell-program.ts";
import type { ToolCall } from "../events/tool-call.ts";
import { parseArguments } from "../events/tool-call.ts";
import { memo } from "../shared/memo.ts";
import { createArgumentCapture } from "./arguments.ts";
import { createFailureDescriber, type DescribedFailure } from "./failure.ts";
import type { PrivacySettings } from "./privacy-settings.ts";
import { createSecretKeyTest, type Redact } from "./redact.ts";
import { withResultJudged } from "./results.ts";
import { createStateCapture } from "./tool-state.ts";

/** What may be stored of a call's arguments, result and error. Text that is not kept is empty. */
export interface CallDetails {
  argumentShape: string;
  argumentValues: string;
  toolState: string;
  program: string;
  failure: DescribedFailure | undefined;
  isHidden: boolean;
  resultSize: number | undefined;
}

export function createCallReader(
  config: ClassifySettings & PrivacySettings,
  redact: Redact,
  rules: readonly Rule[],
): (call: ToolCall) => CallDetails {
  const isSecretKey = createSecretKeyTest(config);
  const capture = createArgumentCapture(redact, isSecretKey);
  const captureState = createStateCapture(redact, isSecretKey, capture);
  const describe = createFailureDescriber(config, redact, rules);
  const [shellTools, programs] = [memo<boolean>(200_000), memo<string>(200_000)];
  return (given) => {
    const call = withResultJudged(given, config.hiddenFailures);
    const args = config.captureArguments === "none" ? undefined : parseArguments(call.arguments);
    const isHidden = call.hiddenError !== undefined;
    const hasArguments = args !== undefined;
    const failed = isHidden || call.status === "error";
    const program = hasArguments && shellTools(call.tool, isShellTool) ? programs(shellProgram(args), redact) : "";
    const keepsValues = failed && config.captureArguments === "values";
    return {
      argumentShape: hasArguments ? capture.shape(args) : "",
      argumentValues: hasArguments && keepsValues ? capture.values(args) : "",
      toolState: call.toolState && keepsValues ? captureState(call.toolState) : "",
      program,
      failure: failed ? describe(call.tool, program, call.hiddenError ?? call.error) : undefined,
      isHidden,
      resultSize: call.resultSize,
    };
  };
}
