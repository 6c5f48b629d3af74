import {
  anthropicEvents,
  anthropicMessage,
  type Call,
  chatCompletion,
  geminiResponse,
  openaiEvents,
  openaiResponse,
  serverSent,
} from "./wire.ts";

/** How a harness writes each API's history. A result is text, or `{ failed }`. */
const APIS = {
  "anthropic-messages": {
    request: (messages, system, tools) => ({
      model: "claude-opus-5",
      system,
      messages,
      tools: tools.map((name) => ({ name })),
    }),
    user: (content) => ({ role: "user", content }),
    respond: anthropicMessage,
    stream: (message) => serverSent(anthropicEvents(message)),
    step: ({ content }) => [{ role: "assistant", content }],
    calls: ({ content }) => content.filter(({ type }) => type === "tool_use"),
    results: (pairs) => [
      {
        role: "user",
        content: pairs.map(([{ id }, result]) => ({
          type: "tool_result",
          tool_use_id: id,
          content: result.failed ?? result,
          is_error: Boolean(result.failed),
        })),
      },
    ],
  },
  "openai-responses": {
    request: (input, instructions, tools) => ({
      model: "gpt-5.5",
      store: false,
      instructions,
      input,
      tools: tools.map((name) => ({ name })),
    }),
    user: (content) => ({ role: "user", content }),
    respond: openaiResponse,
    stream: (response) => serverSent(openaiEvents(response)),
    step: ({ output }) => output,
    calls: ({ output }) => output.filter(({ call_id }) => call_id),
    results: (pairs) =>
      pairs.map(([{ call_id }, result]) => ({ type: "function_call_output", call_id, output: unflagged(result) })),
  },
  "chat-completions": {
    request: (messages, content, tools) => ({
      model: "deepseek-v4",
      messages: [{ role: "system", content }, ...messages],
      tools: tools.map((name) => ({ type: "function", function: { name } })),
    }),
    user: (content) => ({ role: "user", content }),
    respond: chatCompletion,
    stream: ({ choices: [{ message }], usage }) =>
      `${serverSent([{ choices: [{ delta: message }], usage }])}data: [DONE]\n\n`,
    step: ({ choices: [{ message }] }) => [message],
    calls: ({ choices: [{ message }] }) => message.tool_calls ?? [],
    results: (pairs) =>
      pairs.map(([{ id }, result]) => ({ role: "tool", tool_call_id: id, content: unflagged(result) })),
  },
  gemini: {
    request: (contents, text, tools) => ({
      systemInstruction: { parts: [{ text }] },
      contents,
      tools: tools.map((name) => ({ functionDeclarations: [{ name }] })),
    }),
    user: (text) => ({ role: "user", parts: [{ text }] }),
    respond: geminiResponse,
    stream: (response) => serverSent([response]),
    step: ({ candidates: [{ content }] }) => [content],
    calls: ({ candidates: [{ content }] }) => content.parts.flatMap(({ functionCall }) => functionCall ?? []),
    results: (pairs) => [
      {
        role: "user",
        parts: pairs.map(([{ id, name }, result]) => ({
          functionResponse: { id, name, response: result.failed ? { error: result.failed } : { output: result } },
        })),
      },
    ],
  },
};

const unflagged = (result) => (result.failed ? `Error: ${result.failed}` : result);

export const ALL_APIS = Object.keys(APIS);

/** Takes the reasoning out of a response or a history, in any API's form. */
export function withoutReasoning(value) {
  const isReasoning = (item) => item?.type === "thinking" || item?.type === "reasoning";
  return JSON.parse(JSON.stringify(value), (key, inner) => {
    if (key === "thoughtSignature" || key === "reasoning_content") return undefined;
    return Array.isArray(inner) ? inner.filter((item) => !isReasoning(item)) : inner;
  });
}

/** One conversation of a harness, whose model says what the test tells it to. */
export function harness(
  reader,
  api,
  { opening = "Tidy the cart.", system = "Be brief.", tools = ["read"], headers = {} } = {},
) {
  const form = APIS[api];
  const self = {
    history: [form.user(opening)],
    calls: [],
    request: () => form.request(self.history, system, tools),
    /** Sends the history. With `keep: false` the harness throws the response away. */
    async ask(calls: Call[] = [], { keep = true, reasons = true } = {}) {
      const response = reasons ? form.respond(calls) : withoutReasoning(form.respond(calls));
      await reader.exchange(api, self.request(), form.stream(response), { headers, model: "gemini-3-pro" });
      if (!keep) return;
      self.history = [...self.history, ...form.step(response)];
      self.calls = form.calls(response);
    },
    fail: () =>
      reader.exchange(api, self.request(), { error: { message: "Overloaded" } }, { headers, model: "gemini-3-pro" }),
    answer(...results) {
      self.history = [...self.history, ...form.results(results.map((result, index) => [self.calls[index], result]))];
    },
    say(text) {
      self.history = [...self.history, form.user(text)];
    },
    /** Another conversation with this one's history so far. */
    fork: (options = {}) =>
      Object.assign(harness(reader, api, { system, tools, headers, ...options }), {
        history: self.history,
        calls: self.calls,
      }),
  };
  return self;
}
