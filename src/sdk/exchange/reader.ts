import { asObjects, asText, isObject, type Json } from "./json.ts";

export interface Content {
  text: string;
  /** Images and other blocks that are not text, as JSON. They count for the cache, but not as characters. */
  media?: string | undefined;
}

/** A piece of a conversation, in terms that every API shares. `item` is the provider's id for it. */
export type Part = { item?: string | undefined } & (
  | ({ kind: "user" | "system" | "text" } & Content)
  /** What a user or harness says beside a tool's result. It does not open a turn. */
  | ({ kind: "remark" } & Content)
  /** `source` is the block as it was sent, which may say how the call ended. */
  | ({ kind: "result"; id?: string | undefined; tool?: string | undefined; source: Json } & Content)
  | { kind: "call"; id?: string | undefined; tool: string; arguments: unknown }
  | { kind: "reasoning"; text?: string | undefined; payload?: string | undefined; attached?: boolean }
  | { kind: "reference" | "compaction" }
);

export const isModels = ({ kind }: Part): boolean => !["user", "system", "remark", "result"].includes(kind);

export interface Prompt {
  system: Content;
  tools: { name: string; definition: Json }[];
  history: Part[];
  /** The settings whose change voids the cache. */
  settings: unknown[];
  breakpoint?: boolean | undefined;
  ttl?: string | undefined;
  previousResponse?: string | undefined;
  conversation?: string | undefined;
  stored?: boolean | undefined;
  keepsAll?: boolean | undefined;
}

export interface Usage {
  inputTokens?: number | undefined;
  cachedInputTokens?: number | undefined;
  cacheWriteTokens?: number | undefined;
  cacheWrite1hTokens?: number | undefined;
  outputTokens?: number | undefined;
  reasoningTokens?: number | undefined;
}

/** A model call that the provider made for a request, and bills beside it. Without a model, it is the request's. */
export interface ExtraCall {
  model: string | undefined;
  usage: Usage;
}

export interface Reply {
  model?: string | undefined;
  /** Undefined when the model gave no answer. */
  output?: Part[] | undefined;
  usage: Usage;
  extraCalls?: ExtraCall[];
}

/** How one API is read. */
export interface ApiReader {
  prompt(request: Json): Prompt;
  reply(response: Json): Reply;
  /** The response that a stream's events add up to. */
  assemble(events: readonly Json[]): Json;
}

const BREAKPOINT_FIELDS = ["cache_control", "prompt_cache_breakpoint"];

/** A breakpoint moves from call to call, and is no part of what is cached. */
export function withoutBreakpoint(block: Json): Json {
  return Object.fromEntries(Object.entries(block).filter(([field]) => !BREAKPOINT_FIELDS.includes(field)));
}

/** The cache breakpoints on these messages or blocks, and on the blocks inside them. */
export function breakpointsIn(blocks: readonly Json[]): Json[] {
  return blocks.flatMap((block) => [
    ...BREAKPOINT_FIELDS.map((field) => block[field]).filter(isObject),
    ...breakpointsIn(asObjects(block.content ?? block.output)),
  ]);
}

/** A string and a list of one text block read alike: harnesses switch between the two to place a breakpoint. */
export function contentOf(content: unknown): Content {
  if (typeof content === "string") return { text: content };
  const blocks = isObject(content) ? [content] : asObjects(content);
  const media = blocks.filter((block) => typeof block.text !== "string").map(withoutBreakpoint);
  return {
    text: blocks.map((block) => asText(block.text) ?? "").join(""),
    media: media.length > 0 ? JSON.stringify(media) : undefined,
  };
}

export function toolsOf(tools: unknown): Prompt["tools"] {
  return asObjects(tools).map((tool) => {
    const named = [tool, tool.function, tool.custom].filter(isObject).find(({ name }) => asText(name));
    return { name: asText(named?.name ?? tool.type) ?? "unknown", definition: withoutBreakpoint(tool) };
  });
}

/** Moves the system messages that open a history into the system prompt. */
export function splitSystem(instructions: unknown, parts: Part[]): Pick<Prompt, "system" | "history"> {
  let { text } = contentOf(instructions);
  let start = 0;
  for (const part of parts) {
    if (part.kind !== "system") break;
    text += part.text;
    start++;
  }
  return { system: { text }, history: parts.slice(start) };
}
