import type { SpanDialect } from "./dialect.ts";

/** What Pydantic AI adds to a tool's GenAI span. Before version 3 of its instrumentation the names were its own. */
export const pydanticAi: SpanDialect = ({ attributes, name }) => {
  const isPaused = attributes.text("pydantic_ai.tool.deferral.name") !== undefined;
  const isInvalid = attributes.text("pydantic_ai.tool.failure_stage") === "validation";
  if (!isPaused && !isInvalid && name !== "running tool") return undefined;
  return {
    role: "tool",
    tool: attributes.name("gen_ai.tool.name"),
    callId: attributes.name("gen_ai.tool.call.id"),
    arguments: attributes.raw("tool_arguments"),
    result: attributes.raw("tool_response"),
    isPaused,
    errorClass: isInvalid ? "InvalidArguments" : undefined,
  };
};
