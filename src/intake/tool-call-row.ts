import { UNKNOWN } from "../events/error-classes.ts";
import type { ToolCall } from "../events/tool-call.ts";
import { createTraitFinder } from "../insights/traits.ts";
import { stableId } from "../shared/digest.ts";
import type { CommonColumns, ToolCallRow } from "../store/rows.ts";
import type { RowParts } from "./row-parts.ts";

export interface ToolCallRows {
  /** `call.tool` is already redacted and within the limit on distinct tools. */
  toRow(call: ToolCall, common: CommonColumns): ToolCallRow;
  /** Reads again what users have said of error groups. */
  refresh(): Promise<void>;
}

export async function createToolCallRows({ config, redact }: RowParts): Promise<ToolCallRows> {
  const traitsOf = createTraitFinder(config);
  return {
    toRow(call, common) {
      const message = redact(call.error?.message ?? "");
      const fingerprint = call.status === "ok" ? "" : stableId(call.tool, message);
      return {
        table: "tool_calls",
        common,
        tool: call.tool,
        durationMs: call.durationMs ?? null,
        resultSize: call.resultSize ?? null,
        argumentShape: "",
        program: "",
        traits: traitsOf(call),
        failure:
          call.status === "ok"
            ? null
            : {
                errorClass: call.error?.class ?? UNKNOWN,
                declaredClass: call.error?.class ?? "",
                rule: "",
                fingerprint,
                groupId: stableId(common.service, common.environment, fingerprint),
                title: message.slice(0, 120),
                errorMessage: message,
                errorType: call.error?.type ?? "",
                errorCode: `${call.error?.code ?? ""}`,
                errorStack: redact(call.error?.stack ?? ""),
                arguments: "",
              },
      };
    },
    async refresh() {},
  };
}
