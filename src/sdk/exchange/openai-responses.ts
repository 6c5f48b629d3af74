import { asCount, asObject, asObjects, asText, isObject, type Json } from "./json.ts";
import { type ApiReader, breakpointsIn, contentOf, type Part, splitSystem, toolsOf } from "./reader.ts";

export const openaiResponses: ApiReader = {
  prompt(request) {
    const items =
      typeof request.input === "string" ? [{ role: "user", content: request.input }] : asObjects(request.input);
    const [reasoning, cache] = [asObject(request.reasoning), asObject(request.prompt_cache_options)];
    // Codex offers its tools in the first item. A later such item adds to the history, and leaves the cache whole.
    const offer = items[0]?.type === "additional_tools" ? items[0] : undefined;
    return {
      ...splitSystem(request.instructions, items.slice(offer ? 1 : 0).map(readItem)),
      tools: toolsOf([...asObjects(request.tools), ...asObjects(offer?.tools).flatMap(toolsInNamespace)]),
      settings: [request.prompt_cache_key, reasoning.effort, request.text],
      breakpoint: cache.mode === "explicit" ? breakpointsIn(items).length > 0 : undefined,
      ttl: asText(cache.ttl ?? request.prompt_cache_retention),
      previousResponse: asText(request.previous_response_id),
      conversation: asText(request.conversation) ?? asText(asObject(request.conversation).id),
      stored: request.store !== false,
      keepsAll: reasoning.context === "all_turns" || (reasoning.context === "current_turn" ? false : undefined),
    };
  },

  reply(response) {
    const usage = asObject(response.usage);
    const input = asObject(usage.input_tokens_details);
    const hasOutput = Array.isArray(response.output) && !response.error;
    return {
      model: asText(response.model),
      output: hasOutput ? asObjects(response.output).map(readItem) : undefined,
      usage: {
        inputTokens: asCount(usage.input_tokens),
        cachedInputTokens: asCount(input.cached_tokens),
        cacheWriteTokens: asCount(input.cache_write_tokens),
        outputTokens: asCount(usage.output_tokens),
        reasoningTokens: asCount(asObject(usage.output_tokens_details).reasoning_tokens),
      },
    };
  },

  assemble(events) {
    const response = asObject(events.findLast((event) => isObject(event.response))?.response);
    // The final event's copy is encrypted anew, and some backends leave it empty.
    const done = events.filter(({ type }) => type === "response.output_item.done").map(({ item }) => item);
    const failure = events.find(({ type }) => type === "error");
    return {
      ...response,
      ...(done.length > 0 && { output: done }),
      ...(failure && { error: failure.error ?? failure }),
    };
  },
};

const toolsInNamespace = (tool: Json): Json[] => (tool.type === "namespace" ? asObjects(tool.tools) : [tool]);

function readItem(item: Json): Part {
  const type = asText(item.type) ?? (item.role ? "message" : "item_reference");
  const [id, callId] = [asText(item.id), asText(item.call_id)];
  switch (type) {
    case "message":
      if (item.role === "assistant") return { kind: "text", item: id, ...contentOf(item.content) };
      return { kind: item.role === "user" ? "user" : "system", ...contentOf(item.content) };
    case "reasoning": {
      // The summary is for people. Open-weight models give their reasoning as plain content instead of a payload.
      const payload = asText(item.encrypted_content);
      return { kind: "reasoning", item: id, payload, text: payload ? undefined : asText(contentOf(item.content).text) };
    }
    case "agent_message":
      return { kind: "user", ...contentOf(item.content) };
    case "additional_tools":
      return { kind: "system", ...contentOf(item.tools) };
    case "item_reference":
      return { kind: "reference", item: id };
    case "compaction":
      return { kind: "compaction", item: id };
  }
  if (type.endsWith("_output") || type.endsWith("_response")) {
    return { kind: "result", id: callId, ...contentOf(item.output), source: item };
  }
  if (callId) {
    const tool = asText(item.name) ?? type.replace(/_call$/, "");
    return { kind: "call", item: id, id: callId, tool, arguments: item.arguments ?? item.input ?? item.action };
  }
  // A tool that the provider ran itself, such as a web search.
  return { kind: "text", item: id, text: "", media: `${type} ${id}` };
}
