import type { Api } from "./digests.ts";

/** By the end of the path, so that gateways, Azure and Vertex AI are known too. A group captures the model. */
const PATHS: readonly (readonly [RegExp, Api])[] = [
  [/\/responses$/, "openai-responses"],
  [/\/v1\/messages$/, "anthropic-messages"],
  [/\/anthropic\/models\/([^/:]+):(?:rawPredict|streamRawPredict)$/, "anthropic-messages"],
  [/\/models\/([^/:]+):(?:generateContent|streamGenerateContent)$/, "gemini"],
  [/\/v1internal:(?:generateContent|streamGenerateContent)$/, "gemini"],
  [/\/chat\/completions$/, "chat-completions"],
];

/** The model API that a URL or a request's target belongs to, with the model if the path names it. */
export function modelApiAt(url: string): { api: Api; model: string | undefined } | undefined {
  const [path = ""] = url.split("?");
  for (const [pattern, api] of PATHS) {
    const match = pattern.exec(path);
    if (match) return { api, model: match[1] };
  }
  return undefined;
}
