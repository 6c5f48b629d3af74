import { signatureParts } from "./gemini.ts";
import { append, asCount, asObject, asObjects, asText, type Json } from "./json.ts";
import { type ApiReader, breakpointsIn, contentOf, type Part, splitSystem, toolsOf } from "./reader.ts";

export const chatCompletions: ApiReader = {
  prompt(request) {
    const messages = asObjects(request.messages);
    const breakpoints = breakpointsIn([...messages.filter(({ role }) => role !== "system"), request]);
    const cache = asObject(request.prompt_cache_options);
    return {
      ...splitSystem(undefined, messages.flatMap(readMessage)),
      tools: toolsOf(request.tools),
      settings: [request.prompt_cache_key, request.reasoning_effort, request.reasoning, request.response_format],
      breakpoint: breakpoints.length > 0 || (cache.mode === "explicit" ? false : undefined),
      ttl: asText(breakpoints.at(-1)?.ttl ?? cache.ttl ?? request.prompt_cache_retention),
      keepsAll: asObject(request.thinking).keep === "all" || undefined,
    };
  },

  reply(response) {
    const usage = asObject(response.usage);
    const input = asObject(usage.prompt_tokens_details);
    const [choice] = asObjects(response.choices);
    return {
      model: asText(response.model),
      output: choice && readOwnMessage(asObject(choice.message)),
      usage: {
        inputTokens: asCount(usage.prompt_tokens),
        cachedInputTokens: asCount(input.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens),
        cacheWriteTokens: asCount(input.cache_write_tokens),
        outputTokens: asCount(usage.completion_tokens),
        reasoningTokens: asCount(asObject(usage.completion_tokens_details).reasoning_tokens),
      },
    };
  },

  assemble(events) {
    const deltas = events
      .flatMap((event) => asObjects(event.choices))
      .filter(({ index }) => !index)
      .map(({ delta }) => asObject(delta));
    const message: Json = {
      reasoning_details: deltas.flatMap((delta) => asObjects(delta.reasoning_details)),
      tool_calls: assembleCalls(deltas.flatMap((delta) => asObjects(delta.tool_calls))),
    };
    for (const delta of deltas) {
      for (const field of ["content", "reasoning", "reasoning_content"]) append(message, field, delta[field]);
    }
    const last = (field: string): unknown => events.findLast((event) => event[field])?.[field];
    const choices = deltas.length > 0 ? [{ message }] : [];
    return { model: last("model"), usage: last("usage"), error: last("error"), choices };
  },
};

function assembleCalls(fragments: readonly Json[]): Json[] {
  const calls: Json[] = [];
  const open = new Map<unknown, Json>();
  for (const { index, id, function: named, extra_content: extra } of fragments) {
    let call = open.get(index);
    // Some providers give every call the same index, or none, and tell them apart by id alone.
    if (!call || (id && call.id && id !== call.id)) {
      call = { function: {} };
      open.set(index, call);
      calls.push(call);
    }
    call.id ||= id;
    call.extra_content ??= extra;
    asObject(call.function).name ||= asObject(named).name;
    append(asObject(call.function), "arguments", asObject(named).arguments);
  }
  return calls;
}

function readMessage(message: Json): Part[] {
  if (message.role === "assistant") return readOwnMessage(message);
  const content = contentOf(message.content);
  if (message.role === "tool" || message.role === "function") {
    return [
      { kind: "result", id: asText(message.tool_call_id), tool: asText(message.name), ...content, source: message },
    ];
  }
  return [{ kind: message.role === "user" ? "user" : "system", ...content }];
}

function readOwnMessage(message: Json): Part[] {
  return [
    ...readReasoning(message),
    { kind: "text", ...contentOf(message.content) },
    ...asObjects(message.tool_calls).flatMap((call): Part[] => {
      const { name, arguments: input, input: freeText } = asObject(call.function ?? call.custom);
      return [
        ...signatureParts(asObject(asObject(call.extra_content).google).thought_signature),
        { kind: "call", id: asText(call.id), tool: asText(name) ?? "unknown", arguments: input ?? freeText },
      ];
    }),
  ];
}

function readReasoning(message: Json): Part[] {
  const details = mergeFragments(asObjects(message.reasoning_details));
  if (details.some(({ type, signature }) => type === "reasoning.encrypted" || asText(signature))) {
    return details.map(({ text, signature, data }) => ({
      kind: "reasoning",
      text: asText(text),
      payload: asText(signature ?? data),
    }));
  }
  // Unsigned text means the same in any of its three fields.
  const plain = [message.reasoning_content, message.reasoning];
  const text = asText(details.map((detail) => asText(detail.text) ?? "").join("")) ?? plain.map(asText).find(Boolean);
  const hasField = Array.isArray(message.reasoning_details) || plain.some((field) => typeof field === "string");
  return hasField ? [{ kind: "reasoning", text }] : [];
}

/** A stream gives a detail in pieces, with its signature last, and a harness may hand them back as they came. */
function mergeFragments(fragments: readonly Json[]): Json[] {
  const details: Json[] = [];
  for (const { type, index, text, summary, signature, data } of fragments) {
    const last = details.at(-1);
    if (last && last.type === type && last.index === index && !last.signature && !last.data) {
      append(last, "text", text ?? summary);
      Object.assign(last, { signature, data });
    } else details.push({ type, index, text: text ?? summary, signature, data });
  }
  return details;
}
