// A model's answer in the wire shape of each API. Every step reasons first, so that later requests owe something.
import { randomBytes } from "node:crypto";

export interface Call {
  tool: string;
  /** Text makes it a custom tool call, where the API has those. */
  input: object | string;
  id?: string;
  namespace?: string;
}

export const random = () => randomBytes(12).toString("hex");

export const serverSent = (events: { type?: string }[]) =>
  events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join("");

export function anthropicMessage(calls: Call[], text = "Done.") {
  const uses = calls.map(({ tool, input, id }) => ({
    type: "tool_use",
    id: id ?? `toolu_${random()}`,
    name: tool,
    input,
  }));
  return {
    id: `msg_${random()}`,
    type: "message",
    role: "assistant",
    content: [
      { type: "thinking", thinking: "", signature: random() },
      ...(uses.length ? uses : [{ type: "text", text }]),
    ],
    stop_reason: uses.length ? "tool_use" : "end_turn",
    usage: { input_tokens: 100, output_tokens: 10 },
  };
}

export function anthropicEvents({ content, stop_reason, ...message }) {
  const blocks = content.flatMap(({ input, signature, text, ...block }, index) => {
    const [start, delta] = input
      ? [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(input) }]
      : signature
        ? [{ signature: "" }, { type: "signature_delta", signature }]
        : [{ text: "" }, { type: "text_delta", text }];
    return [
      { type: "content_block_start", index, content_block: { ...block, ...start } },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ];
  });
  return [
    { type: "message_start", message: { ...message, content: [], stop_reason: null } },
    ...blocks,
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 10 } },
    { type: "message_stop" },
  ];
}

export function openaiResponse(calls: Call[], text = "Done.") {
  const items = calls.map(({ tool: name, input, id = `call_${random()}`, namespace }) =>
    typeof input === "string"
      ? { type: "custom_tool_call", id: `ctc_${random()}`, call_id: id, name, input }
      : { type: "function_call", id: `fc_${random()}`, call_id: id, name, namespace, arguments: JSON.stringify(input) },
  );
  const message = {
    type: "message",
    id: `msg_${random()}`,
    role: "assistant",
    content: [{ type: "output_text", text }],
  };
  const reasoning = { type: "reasoning", id: `rs_${random()}`, summary: [], encrypted_content: random() };
  return {
    id: `resp_${random()}`,
    status: "completed",
    output: [reasoning, ...(items.length ? items : [message])],
    usage: { input_tokens: 100, output_tokens: 10, total_tokens: 110 },
  };
}

export const openaiEvents = (response) => [
  { type: "response.created", response: { id: response.id, status: "in_progress", output: [] } },
  ...response.output.map((item, index) => ({ type: "response.output_item.done", output_index: index, item })),
  { type: "response.completed", response },
];

export function geminiResponse(calls: Call[], text = "Done.") {
  const parts = calls.map(({ tool, input, id }, index) => ({
    functionCall: { id, name: tool, args: input },
    ...(index === 0 && { thoughtSignature: random() }),
  }));
  return {
    candidates: [{ content: { role: "model", parts: parts.length ? parts : [{ text }] }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 },
  };
}

export function chatCompletion(calls: Call[], text = "Done.") {
  const toolCalls = calls.map(({ tool, input, id = `call_${random()}` }) => ({
    id,
    type: "function",
    function: { name: tool, arguments: JSON.stringify(input) },
  }));
  const said = toolCalls.length ? { content: null, tool_calls: toolCalls } : { content: text };
  return {
    choices: [{ index: 0, message: { role: "assistant", reasoning_content: random(), ...said } }],
    usage: { prompt_tokens: 100, completion_tokens: 10 },
  };
}
