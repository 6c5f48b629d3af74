import type { ModelCall } from "../../../events/model-call.ts";
import type { ToolCall, ToolError } from "../../../events/tool-call.ts";
import { iso } from "../../../shared/time.ts";
import { asText, isObject } from "../../json/values.ts";
import type { Attributes } from "../attributes.ts";
import { readContext } from "../context.ts";
import type { Observation } from "../observation.ts";
import type { LogRecord, Span } from "../records.ts";
import type { HarnessDialect } from "./dialect.ts";
import { LogObservations, sessionKey, sumOf } from "./log-observations.ts";

const PREFIX = "claude_code.";

/** Claude Code's log events, and its spans, which tell of the same calls under the same ids. */
export const claudeCode: HarnessDialect = { readLog, readSpan };

function readLog(record: LogRecord): Observation[] | undefined {
  const { attributes, body, resource } = record;
  if (!body?.startsWith(PREFIX) && resource.text("service.name") !== "claude-code") return undefined;
  const observations = new LogObservations(record, readContext(record), attributes.name("prompt.id"));
  const references = [attributes.name("tool_use_id"), attributes.name("request_id")];
  switch (attributes.text("event.name")) {
    case "tool_result":
      return observations.toolCall(toolCall(attributes, failure(attributes)), { references });
    case "tool_decision": {
      // A call that was refused has no result.
      const error = refusal(attributes);
      if (error) return observations.toolCall(toolCall(attributes, error), { references });
      return observations.modelHint(attributes.name("model"), attributes.name("tool_use_id"));
    }
    case "api_request":
      return observations.modelCall(modelCall(attributes), { references, isSideRequest: isSideRequest(attributes) });
    default:
      return [];
  }
}

function readSpan(span: Span): Observation[] | undefined {
  if (!span.name.startsWith(PREFIX)) return undefined;
  const { attributes } = span;
  const context = readContext(span);
  const link: Observation = {
    traceKey: sessionKey(context),
    key: span.spanId,
    parent: span.parentId,
    role: "link",
    isSpan: true,
    start: span.start,
  };
  const common = { ...context, time: iso(span.end) };
  const [callId, requestId] = [attributes.name("tool_use_id"), attributes.name("request_id")];
  const kind = span.name.slice(PREFIX.length);

  if (kind === "llm_request") {
    const call = modelCall(attributes);
    // Without the id that its log event has, it would count twice.
    const event =
      requestId && !attributes.isFalse("success") ? { ...common, ...call, type: "model_call" as const } : undefined;
    return [
      {
        ...link,
        role: "model",
        model: call.model,
        event,
        references: [requestId],
        isSideRequest: isSideRequest(attributes),
      },
    ];
  }
  // The `tool` span around these two looks successful whatever happened.
  const refused = kind === "tool.blocked_on_user" ? refusal(attributes) : undefined;
  if ((kind !== "tool.execution" && !refused) || !callId || !attributes.name("tool_name")) return [link];
  const error = refused ?? failure(attributes);
  const event: ToolCall = {
    ...common,
    ...toolCall(attributes, error),
    type: "tool_call",
    timeIsEnd: true,
    status: error ? "error" : "ok",
  };
  if (refused) event.durationMs = undefined;
  return [{ ...link, role: "tool", event, callId, references: [callId] }];
}

function toolCall(attributes: Attributes, error: ToolError | undefined): Omit<ToolCall, "type" | "status"> {
  return {
    id: attributes.name("tool_use_id"),
    tool: toolName(attributes),
    model: attributes.name("model"),
    durationMs: attributes.quantity("duration_ms"),
    arguments: attributes.json("tool_input"),
    resultSize: attributes.count("tool_result_size_bytes"),
    error,
  };
}

/** Log events name every MCP tool `mcp_tool`. This gives the name that transcripts and spans use. */
function toolName(attributes: Attributes): string {
  const name = attributes.name("tool_name") ?? "";
  const details = name === "mcp_tool" ? attributes.json("tool_parameters") : undefined;
  const [server, tool] = isObject(details) ? [asText(details.mcp_server_name), asText(details.mcp_tool_name)] : [];
  return server && tool ? `mcp__${server}__${tool}` : name;
}

function failure(attributes: Attributes): ToolError | undefined {
  if (!attributes.isFalse("success")) return undefined;
  const [message, type] = [attributes.text("error"), attributes.text("error_type", "error_class")];
  // A ShellError is a command's non-zero exit, though neither the code nor the output is sent.
  return {
    message: message === type ? undefined : message,
    type,
    class: type === "ShellError" ? "UnexpectedEnvironment" : undefined,
  };
}

function refusal(attributes: Attributes): ToolError | undefined {
  if (attributes.text("decision") !== "reject") return undefined;
  return { class: "UserAborted", message: `The call was refused (${attributes.name("source") ?? "source unknown"})` };
}

function modelCall(attributes: Attributes): Omit<ModelCall, "type"> {
  const cachedInputTokens = attributes.count("cache_read_tokens");
  const cacheWriteTokens = attributes.count("cache_creation_tokens");
  return {
    id: attributes.name("request_id"),
    model: attributes.name("model"),
    durationMs: attributes.quantity("duration_ms"),
    costUsd: attributes.quantity("cost_usd"),
    usage: {
      inputTokens: sumOf(attributes.count("input_tokens"), cachedInputTokens, cacheWriteTokens),
      cachedInputTokens,
      cacheWriteTokens,
      outputTokens: attributes.count("output_tokens"),
    },
  };
}

function isSideRequest(attributes: Attributes): boolean {
  const source = attributes.text("query_source", "query_source_safe");
  return source !== undefined && !/^(repl_main_thread|sdk|agent)/.test(source);
}
