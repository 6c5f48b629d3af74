const USAGE = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};

/** A model for the AI SDK and Mastra that asks for each step's calls in turn, and keeps its requests. */
export function scriptedModel(...steps) {
  const requests = [];
  function answer({ prompt, tools }) {
    // Mastra stamps each message with the time.
    requests.push(JSON.parse(JSON.stringify({ prompt, tools }, (key, value) => (key === "createdAt" ? 0 : value))));
    const content = (steps.shift() ?? []).map(([toolCallId, toolName, input = {}]) => ({
      type: "tool-call",
      toolCallId,
      toolName,
      input: typeof input === "string" ? input : JSON.stringify(input),
    }));
    const unified = content.length > 0 ? "tool-calls" : "stop";
    return { content, finishReason: { unified, raw: unified }, usage: USAGE, warnings: [] };
  }
  return {
    specificationVersion: "v3",
    provider: "scripted",
    modelId: "scripted",
    supportedUrls: {},
    requests,
    doGenerate: async (request) => answer(request),
    async doStream(request) {
      const { content, ...end } = answer(request);
      return { stream: ReadableStream.from([...content, { type: "finish", ...end }]) };
    },
  };
}
