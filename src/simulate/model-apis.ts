import type { Api } from "../sdk/exchange/digests.ts";
import type { Json } from "../sdk/exchange/json.ts";

export type Piece =
  | { kind: "thought"; id: string; text: string; payload: string }
  | { kind: "text"; text: string }
  | { kind: "call"; id: string; tool: string; input: Json; result: string };

/** A user's message, or one of the model's steps. */
export type Entry = string | readonly Piece[];

export interface Conversation {
  model: string;
  system: string;
  tools: readonly string[];
  entries: readonly Entry[];
}

export interface Tokens {
  input: number;
  cached: number;
  output: number;
}

/** Writes a made-up conversation as one API's bodies. */
export interface ApiWriter {
  request(conversation: Conversation): Json;
  response(step: readonly Piece[], tokens: Tokens): Json;
}

const callsIn = (step: readonly Piece[]) => step.filter((piece) => piece.kind === "call");

const toolOf = (name: string): Json => ({ name, description: `Runs ${name} in the workspace.` });

function messages(entries: readonly Entry[], user: (text: string) => Json, step: (pieces: readonly Piece[]) => Json[]) {
  return entries.flatMap((entry) => (typeof entry === "string" ? [user(entry)] : step(entry)));
}

const userMessage = (content: string): Json => ({ role: "user", content });

function responsesItem(piece: Piece): Json {
  if (piece.kind === "text") return { role: "assistant", content: [{ type: "output_text", text: piece.text }] };
  if (piece.kind === "thought") return { type: "reasoning", id: `rs_${piece.id}`, encrypted_content: piece.payload };
  return { type: "function_call", call_id: piece.id, name: piece.tool, arguments: JSON.stringify(piece.input) };
}

function anthropicBlock(piece: Piece): Json {
  if (piece.kind === "text") return { type: "text", text: piece.text };
  if (piece.kind === "thought") return { type: "thinking", thinking: piece.text, signature: piece.payload };
  return { type: "tool_use", id: piece.id, name: piece.tool, input: piece.input };
}

/** A thought is a signature on the part after it. */
function geminiContent(step: readonly Piece[]): Json {
  const parts = [...step, undefined].flatMap((piece, index): Json[] => {
    const before = step[index - 1];
    const signature = before?.kind === "thought" ? { thoughtSignature: before.payload } : undefined;
    if (piece?.kind === "call") return [{ functionCall: { name: piece.tool, args: piece.input }, ...signature }];
    if (piece?.kind === "text") return [{ text: piece.text, ...signature }];
    return signature ? [{ text: "", ...signature }] : [];
  });
  return { role: "model", parts };
}

/** Here the reasoning is plain text, and so its own payload. */
function chatMessage(step: readonly Piece[]): Json {
  const thoughts = step.filter((piece) => piece.kind === "thought");
  return {
    role: "assistant",
    content: step.map((piece) => (piece.kind === "text" ? piece.text : "")).join(""),
    reasoning_content: thoughts.length > 0 ? thoughts.map(({ payload }) => payload).join("") : undefined,
    tool_calls: callsIn(step).map(({ id, tool, input }) => ({
      id,
      type: "function",
      function: { name: tool, arguments: JSON.stringify(input) },
    })),
  };
}

export const WRITERS: Record<Api, ApiWriter> = {
  "openai-responses": {
    request: ({ model, system, tools, entries }) => ({
      model,
      store: false,
      instructions: system,
      tools: tools.map((name) => ({ type: "function", ...toolOf(name) })),
      input: messages(entries, userMessage, (step) => [
        ...step.map(responsesItem),
        ...callsIn(step).map(({ id, result }) => ({ type: "function_call_output", call_id: id, output: result })),
      ]),
    }),
    response: (step, { input, cached, output }) => ({
      output: step.map(responsesItem),
      usage: { input_tokens: input, input_tokens_details: { cached_tokens: cached }, output_tokens: output },
    }),
  },
  "anthropic-messages": {
    request: ({ model, system, tools, entries }) => ({
      model,
      system,
      cache_control: { type: "ephemeral" },
      tools: tools.map(toolOf),
      messages: messages(entries, userMessage, (step) => {
        const content = callsIn(step).map(({ id, result }) => ({
          type: "tool_result",
          tool_use_id: id,
          content: result,
        }));
        const results = content.length > 0 ? [{ role: "user", content }] : [];
        return [{ role: "assistant", content: step.map(anthropicBlock) }, ...results];
      }),
    }),
    response: (step, { input, cached, output }) => ({
      content: step.map(anthropicBlock),
      usage: { cache_read_input_tokens: cached, cache_creation_input_tokens: input - cached, output_tokens: output },
    }),
  },
  gemini: {
    request: ({ system, tools, entries }) => ({
      systemInstruction: { parts: [{ text: system }] },
      tools: [{ functionDeclarations: tools.map(toolOf) }],
      contents: messages(
        entries,
        (text) => ({ role: "user", parts: [{ text }] }),
        (step) => {
          const parts = callsIn(step).map(({ tool, result }) => ({
            functionResponse: { name: tool, response: { result } },
          }));
          return [geminiContent(step), ...(parts.length > 0 ? [{ role: "user", parts }] : [])];
        },
      ),
    }),
    response: (step, { input, cached, output }) => ({
      candidates: [{ content: geminiContent(step) }],
      usageMetadata: { promptTokenCount: input, cachedContentTokenCount: cached, candidatesTokenCount: output },
    }),
  },
  "chat-completions": {
    request: ({ model, system, tools, entries }) => ({
      model,
      tools: tools.map((name) => ({ type: "function", function: toolOf(name) })),
      messages: [
        { role: "system", content: system },
        ...messages(entries, userMessage, (step) => [
          chatMessage(step),
          ...callsIn(step).map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result })),
        ]),
      ],
    }),
    response: (step, { input, cached, output }) => ({
      choices: [{ message: chatMessage(step) }],
      usage: { prompt_tokens: input, prompt_tokens_details: { cached_tokens: cached }, completion_tokens: output },
    }),
  },
};
