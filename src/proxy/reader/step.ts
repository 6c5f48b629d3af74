import { toolName } from "../../intake/files/formats/content.ts";
import { digest, optionalDigest, type Prefix } from "../../sdk/exchange/digests.ts";
import { canonicalJson, parseJson } from "../../sdk/exchange/json.ts";
import type { Part } from "../../sdk/exchange/reader.ts";
import type { SessionIds } from "./identify.ts";

export type CallPart = Extract<Part, { kind: "call" }>;
export type ResultPart = Extract<Part, { kind: "result" }>;

/** What a tool call is known by when a request repeats it. */
export interface CallTraits {
  id: string | undefined;
  /** The id's letters and digits, which outlast a client's cleaning it up. Empty without an id. */
  plainId: string;
  tool: string;
  /** A digest of the tool and its arguments. */
  input: string;
}

export interface Call extends CallTraits {
  /** As JSON, until the result has come. */
  arguments: string | undefined;
  /** A digest of its result. A call that has one has been counted. */
  answer?: string;
}

/** What one response is known by when a request repeats it. All but the calls are digests or the provider's ids. */
export interface Traits {
  calls: CallTraits[];
  items: string[];
  reasoning: string | undefined;
  /** The reasoning bears the provider's signature, which no other response shares. */
  isSigned: boolean;
  text: string | undefined;
}

/** One response that passed through the proxy. */
export interface Step extends Traits {
  calls: Call[];
  session: SessionIds;
  model: string | undefined;
  responseId: string | undefined;
  /** Of the request that it answered. */
  prefix: Pick<Prefix, "history" | "opening" | "system" | "toolSet">;
  hadTools: boolean;
  isEmpty: boolean;
  isContinued: boolean;
}

export const isCall = (part: Part): part is CallPart => part.kind === "call";

export function traitsOf(parts: readonly Part[]): Traits {
  const reasoning = parts.filter((part) => part.kind === "reasoning");
  const thoughts = reasoning.map(({ payload, text }) => payload ?? text ?? "").join("");
  // A stream's pieces come back joined, and often trimmed.
  const text = parts.map((part) => (part.kind === "text" ? part.text.replace(/\s+/g, "") : "")).join("");
  return {
    calls: parts.filter(isCall).map(callTraitsOf),
    items: parts.flatMap(({ item }) => item ?? []),
    reasoning: optionalDigest(thoughts || undefined),
    isSigned: reasoning.some(({ payload }) => payload),
    text: optionalDigest(text || undefined),
  };
}

export function callTraitsOf({ id, tool, arguments: input }: CallPart): CallTraits {
  const parsed = typeof input === "string" ? parseJson(input || "{}") : undefined;
  const plainId = id?.replace(/[\W_]/g, "") ?? "";
  return { id, plainId, tool: toolName(tool), input: digest(`${tool} ${canonicalJson(parsed ?? input)}`) };
}

export const answerIn = ({ text, source }: ResultPart): string => digest(`${source.is_error === true} ${text}`);
