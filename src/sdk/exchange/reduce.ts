import { anthropicMessages } from "./anthropic-messages.ts";
import { chatCompletions } from "./chat-completions.ts";
import { boundedName, type ContextSizes, measureContext } from "./context.ts";
import { type Api, type Digests, optionalDigest } from "./digests.ts";
import { gemini } from "./gemini.ts";
import { asObject, asObjects, asText, type Json, parseJson } from "./json.ts";
import { markParts } from "./marks.ts";
import { openaiResponses } from "./openai-responses.ts";
import { prefixOf } from "./prefix.ts";
import type { ApiReader, ExtraCall, Usage } from "./reader.ts";
import { refusalIn, removedByProvider } from "./signals.ts";

const READERS: Record<Api, ApiReader> = {
  "openai-responses": openaiResponses,
  "anthropic-messages": anthropicMessages,
  gemini,
  "chat-completions": chatCompletions,
};

export interface Exchange {
  api: Api;
  /** The request's body. */
  request: object;
  /** The response's body or error, the list of a stream's events, or any of these as text. */
  response?: unknown;
  /** For a request whose body names none, as with Gemini. */
  model?: string | undefined;
}

/** The fields of a `model_call` event, and the calls that become events beside it. None holds any content. */
export interface ReducedExchange {
  model: string | undefined;
  usage: Usage;
  context: ContextSizes;
  toolsOffered: Record<string, number>;
  toolsCalled: string[] | undefined;
  digests: Digests;
  extraCalls: ExtraCall[] | undefined;
}

export function reduceExchange(exchange: Exchange): ReducedExchange {
  const reader = READERS[exchange.api];
  const [request, response] = [asObject(exchange.request), wholeResponse(reader, exchange.response)];
  const [prompt, reply] = [reader.prompt(request), reader.reply(response)];
  const asked = asText(request.model) ?? exchange.model;
  const model = asked ?? reply.model;
  return {
    model: model && boundedName(model),
    usage: reply.usage,
    extraCalls: reply.extraCalls,
    ...measureContext(prompt),
    toolsCalled: reply.output?.flatMap((part) => (part.kind === "call" ? boundedName(part.tool) : [])),
    digests: {
      api: exchange.api,
      model: modelDigest(asked),
      servedBy: modelDigest(reply.model),
      ...markParts(prompt.history, reply.output ?? []),
      // Only where a later request can name it.
      response: prompt.stored === undefined ? undefined : optionalDigest(asText(response.id)),
      previousResponse: optionalDigest(prompt.previousResponse),
      conversation: optionalDigest(prompt.conversation),
      // Zero data retention overrides what the request asked for.
      stored: (prompt.stored && response.store !== false) || undefined,
      keepsAll: prompt.keepsAll,
      refusal: refusalIn(response),
      removal: removedByProvider(response) || undefined,
      prefix: prefixOf(prompt),
    },
  };
}

/** An alias and its dated snapshot are one model. */
function modelDigest(model: string | undefined): string | undefined {
  return optionalDigest(model?.replace(/[-@]20\d\d-?\d\d-?\d\d$/, ""));
}

function wholeResponse(reader: ApiReader, response: unknown): Json {
  const body = typeof response === "string" ? (parseJson(response) ?? serverSentEvents(response)) : response;
  return Array.isArray(body) ? reader.assemble(asObjects(body)) : asObject(body);
}

function serverSentEvents(text: string): unknown[] {
  const events: unknown[] = [];
  let data = "";
  for (const line of [...text.split(/\r\n?|\n/), ""]) {
    if (line.startsWith("data:")) data += `${line.slice("data:".length)}\n`;
    else if (line === "" && data) {
      events.push(parseJson(data));
      data = "";
    }
  }
  return events;
}
