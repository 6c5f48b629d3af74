import { anthropicExtraCalls, anthropicUsage } from "./anthropic-usage.ts";
import { append, asObject, asObjects, asText, type Json, parseJson } from "./json.ts";
import { type ApiReader, breakpointsIn, contentOf, type Part, toolsOf } from "./reader.ts";

export const anthropicMessages: ApiReader = {
  prompt(request) {
    const messages = asObjects(request.messages);
    // One on the request itself stands for one on its last block.
    const breakpoints = breakpointsIn([...messages, request]);
    return {
      system: contentOf(Array.isArray(request.system) ? asObjects(request.system).filter(isShown) : request.system),
      tools: toolsOf(request.tools),
      history: messages.flatMap(readMessage),
      settings: [request.tool_choice, request.thinking, asObject(request.output_config).effort, request.speed],
      breakpoint: breakpoints.length > 0,
      ttl: asText(breakpoints.at(-1)?.ttl),
    };
  },

  reply(response) {
    const usage = asObject(response.usage);
    return {
      model: asText(response.model),
      output: Array.isArray(response.content) ? asObjects(response.content).map(readOwnBlock) : undefined,
      usage: anthropicUsage(usage),
      extraCalls: anthropicExtraCalls(usage),
    };
  },

  assemble(events) {
    const message: Json = {};
    const blocks = new Map<unknown, Json>();
    for (const event of events) {
      if (event.type === "message_start") Object.assign(message, asObject(event.message));
      else if (event.type === "content_block_start") blocks.set(event.index, { ...asObject(event.content_block) });
      else if (event.type === "content_block_delta") applyDelta(blocks.get(event.index) ?? {}, asObject(event.delta));
      else if (event.type === "error") message.error = event.error;
      else if (event.type === "message_delta") {
        const counts = Object.entries(asObject(event.usage)).filter(([, count]) => count !== null);
        message.usage = { ...asObject(message.usage), ...Object.fromEntries(counts) };
        message.input_transformations = event.input_transformations ?? message.input_transformations;
      }
    }
    const content = [...blocks.values()].map(({ partial_json: json, ...block }) =>
      asText(json) ? { ...block, input: parseJson(String(json)) } : block,
    );
    return content.length > 0 ? { ...message, content } : message;
  },
};

/** Claude Code opens with a block that the API takes out, and that can differ in each request. */
const isShown = ({ text }: Json): boolean => !asText(text)?.startsWith("x-anthropic-billing-header:");

function applyDelta(block: Json, delta: Json): void {
  for (const field of ["text", "thinking", "partial_json"]) append(block, field, delta[field]);
  block.signature = delta.signature ?? block.signature;
}

function readMessage({ role, content }: Json): Part[] {
  const blocks: Json[] = typeof content === "string" ? [{ type: "text", text: content }] : asObjects(content);
  if (role === "assistant") return blocks.map(readOwnBlock);
  if (role !== "user") return [{ kind: "system", ...contentOf(content) }];
  const kind = blocks.some(({ type }) => type === "tool_result") ? "remark" : "user";
  return blocks.map((block) =>
    block.type === "tool_result"
      ? { kind: "result", id: asText(block.tool_use_id), ...contentOf(block.content), source: block }
      : { kind, ...contentOf(block) },
  );
}

function readOwnBlock(block: Json): Part {
  switch (block.type) {
    case "thinking":
      return { kind: "reasoning", text: asText(block.thinking), payload: asText(block.signature) };
    case "redacted_thinking":
      return { kind: "reasoning", payload: asText(block.data) };
    case "tool_use":
      return { kind: "call", id: asText(block.id), tool: asText(block.name) ?? "unknown", arguments: block.input };
    // Some thinking from before a fallback must not be sent back, so none of it is taken as owed.
    case "compaction":
    case "fallback":
      return { kind: "compaction" };
    default:
      return { kind: "text", ...contentOf(block) };
  }
}
