import type { ToolError } from "../../../events/tool-call.ts";
import type { Attributes } from "../attributes.ts";
import { readContext } from "../context.ts";
import type { HarnessDialect } from "./dialect.ts";
import { LogObservations, sumOf } from "./log-observations.ts";

/** Gemini CLI's log events. Its spans call every failure a success, and follow no convention that is read here. */
export const geminiCli: HarnessDialect = {
  readLog(record) {
    const { attributes } = record;
    const event = attributes.text("event.name");
    if (!event?.startsWith("gemini_cli.")) return undefined;
    if (event !== "gemini_cli.tool_call" && event !== "gemini_cli.api_response") return [];
    const context = readContext(record);
    // What it sends as its version is Node's.
    if (context.harnessVersion?.startsWith("v")) context.harnessVersion = undefined;
    context.userId ??= attributes.name("user.email", "installation.id");
    const observations = new LogObservations(record, context, attributes.name("prompt_id"));
    const durationMs = attributes.quantity("duration_ms");

    if (event === "gemini_cli.tool_call") {
      return observations.toolCall({
        tool: attributes.name("function_name") ?? "",
        durationMs,
        arguments: attributes.json("function_args"),
        resultSize: attributes.count("content_length"),
        error: failure(attributes),
      });
    }
    const reasoningTokens = attributes.count("thoughts_token_count");
    const usage = {
      inputTokens: attributes.count("input_token_count"),
      cachedInputTokens: attributes.count("cached_content_token_count"),
      outputTokens: sumOf(attributes.count("output_token_count"), reasoningTokens),
      reasoningTokens,
    };
    const isSideRequest = attributes.text("role")?.startsWith("utility_");
    return observations.modelCall({ model: attributes.name("model"), durationMs, usage }, { isSideRequest });
  },
};

function failure(attributes: Attributes): ToolError | undefined {
  if (!attributes.isFalse("success")) return undefined;
  const [message, type] = [attributes.text("error", "error.message"), attributes.text("error_type", "error.type")];
  // A call ends as a success, an error or cancelled, and only an error has text.
  if (attributes.text("decision") === "reject" || (message ?? type) === undefined) {
    return { class: "UserAborted", message: message ?? "The call was refused or cancelled", type };
  }
  return { message, type };
}
