import type { SpanDialect } from "./dialect.ts";

/** OpenTelemetry's MCP conventions, on the client or the server. `mcp.session.id` names a connection, so is not read. */
export const mcp: SpanDialect = ({ attributes, name }) => {
  if (attributes.text("mcp.method.name") !== "tools/call") return undefined;
  return {
    role: "tool",
    isMcp: true,
    tool: attributes.name("gen_ai.tool.name") ?? /^tools\/call (.+)/.exec(name)?.[1],
    arguments: attributes.raw("gen_ai.tool.call.arguments"),
    result: attributes.raw("gen_ai.tool.call.result"),
  };
};
