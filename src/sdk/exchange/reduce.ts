import { anthropicMessages } from "./anthropic-messages.ts";
import { chatCompletions } from "./chat-completions.ts";
import { boundedName, type ContextSizes, measureContext } from "./context.ts";
import { type Api, type Digests, optionalDigest, type Prefix } from "./digests.ts";
import { gemini } from "./gemini.ts";
import { asObject, asObjects, asText, type Json, parseJson } from "./json.ts";
import { markParts } from "./marks.ts";
import { openaiResponses } from "./openai-responses.ts";
import { prefixOf } from "./prefix.ts";
import type { ApiReader, ExtraCall, Prompt, Reply, Usage } from "./reader.ts";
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

export interface ReadRequest {
  api: Api;
  /** The model that was asked for. */
  asked: string | undefined;
  prompt: Prompt;
  prefix: Prefix;
}

export interface ReadResponse {
  /** The body, or what a stream's events add up to. */
  response: Json;
  reply: Reply;
}

export function readRequest({ api, request: body, model }: Exchange): ReadRequest {
  const request = asObject(body);
  const prompt = READERS[api].prompt(request);
  return { api, asked: asText(request.model) ?? model, prompt, prefix: prefixOf(prompt) };
}

export function readResponse(api: Api, body: unknown): ReadResponse {
  const response = wholeResponse(READERS[api], body);
  return { response, reply: READERS[api].reply(response) };
}

export function reduceExchange(exchange: Exchange): ReducedExchange {
  return reduceRead(readRequest(exchange), readResponse(exchange.api, exchange.response));
}

export function reduceRead(
  { api, asked, prompt, prefix }: ReadRequest,
  { response, reply }: ReadResponse,
): ReducedExchange {
  const model = asked ?? reply.model;
  return {
    model: model && boundedName(model),
    usage: reply.usage,
    extraCalls: reply.extraCalls,
    ...measureContext(prompt),
    toolsCalled: reply.output?.flatMap((part) => (part.kind === "call" ? boundedName(part.tool) : [])),
    digests: {
      api,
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
      prefix,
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
