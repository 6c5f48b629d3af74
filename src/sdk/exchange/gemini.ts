import { asCount, asObject, asObjects, asText, isObject, type Json, sumOfCounts } from "./json.ts";
import { type ApiReader, contentOf, type Part, type Prompt } from "./reader.ts";

/** The API takes each field's name in camel case or in snake case. */
function field(object: Json, name: string): unknown {
  return object[name] ?? object[name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)];
}

/** Code Assist, which Gemini CLI calls after a Google login, puts each body inside another. */
function unwrapped(body: Json, name: "request" | "response"): Json {
  const inner = body[name];
  return isObject(inner) ? inner : body;
}

export const gemini: ApiReader = {
  prompt(body) {
    // Google's clients take these under `config`, and that is what a harness may have logged.
    const request = { ...asObject(body.config), ...unwrapped(body, "request") };
    const instruction = field(request, "systemInstruction");
    const contents =
      typeof request.contents === "string" ? [{ parts: [{ text: request.contents }] }] : request.contents;
    return {
      system: contentOf(asObject(instruction).parts ?? instruction),
      tools: asObjects(request.tools).flatMap(readTool),
      history: asObjects(contents).flatMap(readContent),
      settings: [field(request, "toolConfig"), field(request, "cachedContent")],
    };
  },

  reply(body) {
    const response = unwrapped(body, "response");
    const usage = asObject(field(response, "usageMetadata"));
    const [candidate] = asObjects(response.candidates);
    const [inputTokens, thoughts] = [asCount(field(usage, "promptTokenCount")), field(usage, "thoughtsTokenCount")];
    return {
      model: asText(field(response, "modelVersion")),
      output: candidate && partsOf(candidate).flatMap(readOwnPart),
      usage: {
        inputTokens,
        // A count of zero is left out of the response.
        cachedInputTokens: asCount(field(usage, "cachedContentTokenCount")) ?? (inputTokens && 0),
        outputTokens: sumOfCounts(field(usage, "candidatesTokenCount"), thoughts),
        reasoningTokens: asCount(thoughts),
      },
    };
  },

  assemble(bodies) {
    const events = bodies.map((body) => unwrapped(body, "response"));
    const candidates = events.flatMap((event) => asObjects(event.candidates)).filter(({ index }) => !index);
    return {
      ...Object.fromEntries(events.flatMap(Object.entries)),
      candidates: candidates.length > 0 ? [{ content: { parts: candidates.flatMap(partsOf) } }] : [],
    };
  },
};

const partsOf = (candidate: Json): Json[] => asObjects(asObject(candidate.content).parts);

function readTool(tool: Json): Prompt["tools"] {
  const declarations = asObjects(field(tool, "functionDeclarations"));
  if (declarations.length === 0) return [{ name: Object.keys(tool)[0] || "unknown", definition: tool }];
  return declarations.map((definition) => ({ name: asText(definition.name) ?? "unknown", definition }));
}

function readContent(content: Json): Part[] {
  const parts = asObjects(content.parts);
  if (content.role === "model") return parts.flatMap(readOwnPart);
  const kind = parts.some((part) => field(part, "functionResponse")) ? "remark" : "user";
  return parts.map((part) => {
    const result = field(part, "functionResponse");
    if (!isObject(result)) return { kind, ...contentOf(part) };
    return { kind: "result", tool: asText(result.name), text: JSON.stringify(result.response ?? null), source: result };
  });
}

function readOwnPart(part: Json): Part[] {
  const call = field(part, "functionCall");
  const signature = signatureParts(field(part, "thoughtSignature"));
  if (isObject(call)) {
    const tool = asText(call.name) ?? "unknown";
    return [...signature, { kind: "call", id: asText(call.id), tool, arguments: call.args ?? {} }];
  }
  return [...signature, { kind: "text", ...contentOf(part) }];
}

/** Google's Python client sends the same bytes back in URL-safe base64. */
export function signatureParts(signature: unknown): Part[] {
  if (typeof signature !== "string") return [];
  const payload = signature.replaceAll("-", "+").replaceAll("_", "/").replaceAll("=", "");
  return [{ kind: "reasoning", payload: asText(payload), attached: true }];
}
