import type { ToolError } from "../../../events/tool-call.ts";
import { parseJson } from "../../../sdk/exchange/json.ts";
import type { Attributes } from "../attributes.ts";
import { parseIfJson } from "../json.ts";
import type { SpanDialect } from "./dialect.ts";

const ARGUMENT_PREFIX = "mcp.request.argument.";
/** A result of several blocks has them numbered. */
const CONTENT_KEY = /^mcp\.tool\.result\.(\d+\.)?content$/;

/**
 * OpenTelemetry's MCP conventions, on the client or the server, and Sentry's `mcp.tool.*` form of them.
 * `mcp.session.id` names a connection, so is not read.
 */
export const mcp: SpanDialect = ({ attributes, name }) => {
  if (attributes.text("mcp.method.name") !== "tools/call") return undefined;
  const keys = [...attributes.keys()];
  const blocks = keys.filter((key) => CONTENT_KEY.test(key)).flatMap((key) => attributes.text(key) ?? []);
  const content = blocks.length > 0 ? blocks.join("\n") : undefined;
  return {
    role: "tool",
    isMcp: true,
    tool: attributes.name("gen_ai.tool.name", "mcp.tool.name") ?? /^tools\/call (.+)/.exec(name)?.[1],
    arguments: attributes.raw("gen_ai.tool.call.arguments") ?? flatArguments(attributes, keys),
    result: attributes.raw("gen_ai.tool.call.result") ?? content,
    returnedError: errorIn(attributes, content),
  };
};

/** Sentry leaves the span successful when the caller is at fault, and in some versions for an error result too. */
function errorIn(attributes: Attributes, message: string | undefined): ToolError | undefined {
  const code = attributes.text("rpc.response.status_code");
  if (code?.startsWith("-")) return { code, message };
  return attributes.isTrue("mcp.tool.result.is_error") ? { message } : undefined;
}

/** Each value is JSON, except that Python leaves text as it is. The brackets count the level that the object adds. */
function flatArguments(attributes: Attributes, keys: string[]): unknown {
  const entries = keys
    .filter((key) => key.startsWith(ARGUMENT_PREFIX))
    .map((key) => {
      const text = attributes.text(key) ?? "";
      const value = /^\s*[[{]/.test(text) ? parseIfJson(`[${text}]`) : [parseJson(text) ?? text];
      return [key.slice(ARGUMENT_PREFIX.length), Array.isArray(value) ? value[0] : text];
    });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
