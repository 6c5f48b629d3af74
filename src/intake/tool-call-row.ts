import { ownGroupId } from "../classify/group-links.ts";
import type { Scope } from "../events/common.ts";
import type { ToolCall } from "../events/tool-call.ts";
import type { CommonColumns, FailureColumns, ToolCallRow } from "../store/rows.ts";
import type { CallDetails } from "./call-details.ts";

/** `call.tool` is already redacted and within the limit on distinct tools. A failure is in the group that its fingerprint starts. */
export function toolCallRow(
  call: ToolCall,
  common: CommonColumns,
  details: CallDetails,
  traits: readonly string[],
  arrivalIndex: number,
): ToolCallRow {
  return {
    table: "tool_calls",
    common,
    tool: call.tool,
    durationMs: call.durationMs ?? null,
    resultSize: details.resultSize ?? null,
    argumentShape: details.argumentShape,
    program: details.program,
    traits,
    failure: failureColumns(details, common),
    timeIsEnd: call.timeIsEnd ?? false,
    arrivalIndex,
  };
}

function failureColumns(
  { failure, argumentValues, isHidden, toolState }: CallDetails,
  scope: Scope,
): FailureColumns | null {
  if (!failure) return null;
  return {
    errorClass: failure.errorClass,
    declaredClass: failure.declaredClass,
    rule: failure.rule,
    fingerprint: failure.fingerprint,
    groupId: ownGroupId(scope, failure.fingerprint),
    title: failure.title,
    errorMessage: failure.message,
    errorType: failure.type,
    errorCode: failure.code,
    errorStack: failure.stack,
    arguments: argumentValues,
    hidden: isHidden,
    toolState,
  };
}
