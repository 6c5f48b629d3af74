// A local stand-in for the providers. Each answer holds reasoning and one tool call, whole or as a stream.
import { listen } from "./stand-ins.ts";

const ARGUMENTS = '{"path":"é.ts"}';

function responses(n) {
  const summary = [{ type: "summary_text", text: "Read it." }];
  const reasoning = { type: "reasoning", id: `rs_${n}x`, summary, encrypted_content: `done-${n}` };
  const call = {
    type: "function_call",
    id: `fc_${n}x`,
    call_id: `call_${n}x`,
    name: "read",
    arguments: ARGUMENTS,
    status: "completed",
  };
  const usage = {
    input_tokens: 100,
    input_tokens_details: { cached_tokens: 60 },
    output_tokens: 20,
    output_tokens_details: { reasoning_tokens: 5 },
  };
  const whole = {
    id: `resp_${n}x`,
    object: "response",
    created_at: 1,
    model: "gpt-5.2",
    output: [reasoning, call],
    usage,
  };
  const item = (stage, output_index, value) => ({ type: `response.output_item.${stage}`, output_index, item: value });
  const events = [
    { type: "response.created", response: { ...whole, output: [], usage: null } },
    item("added", 0, { ...reasoning, encrypted_content: "a" }),
    item("done", 0, reasoning),
    item("added", 1, { ...call, arguments: "" }),
    item("done", 1, call),
    {
      type: "response.completed",
      response: { ...whole, output: [{ ...reasoning, encrypted_content: `last-${n}` }, call] },
    },
  ];
  return { whole, events };
}

function messages(n) {
  const thinking = { type: "thinking", thinking: "Read it, café.", signature: `signed-${n}` };
  const call = { type: "tool_use", id: `toolu_${n}x`, name: "read", input: JSON.parse(ARGUMENTS) };
  const usage = { input_tokens: 30, cache_read_input_tokens: 60, cache_creation_input_tokens: 10, output_tokens: 20 };
  const head = { id: `msg_${n}x`, type: "message", role: "assistant", model: "claude-opus-4-6" };
  const block = (index, start, ...deltas) => [
    { type: "content_block_start", index, content_block: start },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
  const events = [
    { type: "message_start", message: { ...head, content: [], usage: { ...usage, output_tokens: 1 } } },
    ...block(
      0,
      { type: "thinking", thinking: "", signature: "" },
      ...["Read it, ", "café."].map((piece) => ({ type: "thinking_delta", thinking: piece })),
      { type: "signature_delta", signature: thinking.signature },
    ),
    ...block(
      1,
      { ...call, input: {} },
      ...[ARGUMENTS.slice(0, 5), ARGUMENTS.slice(5)].map((piece) => ({
        type: "input_json_delta",
        partial_json: piece,
      })),
    ),
    { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 20 } },
    { type: "message_stop" },
  ];
  return { whole: { ...head, content: [thinking, call], stop_reason: "tool_use", usage }, events };
}

function chat(n) {
  const call = { id: `call_${n}x`, type: "function", function: { name: "read", arguments: ARGUMENTS } };
  const usage = { prompt_tokens: 100, prompt_cache_hit_tokens: 60, completion_tokens: 20 };
  const message = { role: "assistant", content: "", reasoning_content: `Read it ${n}.`, tool_calls: [call] };
  const deltas = [
    { role: "assistant", reasoning_content: "Read it " },
    { reasoning_content: `${n}.` },
    { tool_calls: [{ ...call, index: 0, function: { name: "read", arguments: ARGUMENTS.slice(0, 5) } }] },
    { tool_calls: [{ index: 0, function: { arguments: ARGUMENTS.slice(5) } }] },
  ];
  const events = [...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })), { choices: [], usage }];
  return { whole: { choices: [{ index: 0, message }], usage }, events };
}

function gemini(n) {
  const parts = [
    { text: "Read it.", thought: true },
    { functionCall: { name: "read", args: JSON.parse(ARGUMENTS) }, thoughtSignature: `signed${n}` },
  ];
  const usageMetadata = {
    promptTokenCount: 100,
    cachedContentTokenCount: 60,
    candidatesTokenCount: 15,
    thoughtsTokenCount: 5,
  };
  const answer = (some) => ({ candidates: [{ content: { role: "model", parts: some } }], usageMetadata });
  return { whole: answer(parts), events: parts.map((part) => answer([part])) };
}

export async function provider() {
  let count = 0;
  return listen(({ url }, body, response) => {
    const [, answer] = Object.entries({ responses, messages, chat, gemini }).find(([name]) => url.includes(name));
    const { whole, events } = answer(++count);
    if (!JSON.parse(body).stream && !url.includes("alt=sse")) {
      return response.setHeader("content-type", "application/json").end(JSON.stringify(whole));
    }
    response.setHeader("content-type", "text/event-stream");
    for (const event of events) {
      response.write(`${event.type ? `event: ${event.type}\r\n` : ""}data: ${JSON.stringify(event)}\r\n\r\n`);
    }
    response.end(answer === chat ? "data: [DONE]\n\n" : "");
  });
}
