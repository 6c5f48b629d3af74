import { readCodexOutput } from "../../files/formats/codex-output.ts";
import { readContext } from "../context.ts";
import type { HarnessDialect } from "./dialect.ts";
import { LogObservations } from "./log-observations.ts";

/** Codex's log events. */
export const codex: HarnessDialect = {
  readLog(record) {
    const { attributes, resource } = record;
    const event = attributes.text("event.name");
    if (!event?.startsWith("codex.")) return undefined;
    const context = readContext(record);
    context.sessionId = attributes.name("conversation.id") ?? context.sessionId;
    context.userId ??= attributes.name("user.account_id", "user.email");
    context.environment ??= resource.name("env");
    const observations = new LogObservations(record, context, undefined);
    const model = attributes.name("model");

    if (event === "codex.tool_result") {
      const output = attributes.text("output") ?? "";
      // A command that exits with an error is reported as a success.
      const { failure: message, body } = readCodexOutput(output);
      return observations.toolCall({
        id: attributes.name("call_id"),
        tool: attributes.name("tool_name") ?? "",
        model,
        durationMs: attributes.quantity("duration_ms"),
        arguments: attributes.json("arguments"),
        resultSize: attributes.isTrue("output_truncated") ? undefined : output.length,
        result: body,
        error: message || attributes.isFalse("success") ? { message: message ?? withoutHeader(output) } : undefined,
      });
    }
    // Each response completes twice, and only one of the two has the counts.
    const inputTokens = attributes.count("input_token_count");
    if (attributes.text("event.kind") !== "response.completed" || inputTokens === undefined) return [];
    return observations.modelCall({
      model,
      usage: {
        inputTokens,
        cachedInputTokens: attributes.count("cached_token_count"),
        cacheWriteTokens: attributes.count("cache_write_token_count"),
        outputTokens: attributes.count("output_token_count"),
        reasoningTokens: attributes.count("reasoning_token_count"),
      },
    });
  },

  /** Its spans, hundreds for each call, only repeat the log events. */
  readSpan({ resource }) {
    const isCodex = resource.text("service.name")?.startsWith("codex");
    return isCodex && resource.text("telemetry.sdk.language") === "rust" ? [] : undefined;
  },
};

const withoutHeader = (output: string): string => output.replace(/^Wall time: [\d.]+ seconds\nOutput:\n/, "");
