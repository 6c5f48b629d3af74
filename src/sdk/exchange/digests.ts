import { hash } from "node:crypto";

export const APIS = ["openai-responses", "anthropic-messages", "gemini", "chat-completions"] as const;
export type Api = (typeof APIS)[number];

export const LOSS_KINDS = ["dropped", "stripped", "altered", "reordered", "duplicated"] as const;
export type LossKind = (typeof LOSS_KINDS)[number];

export const MARK_KINDS = ["turn", "input", "text", "call", "reasoning", "reference", "compaction"] as const;

/**
 * One piece of a conversation, with a digest in place of each text. A `turn` is a user's message, and an `input`
 * is anything else that the model did not write.
 */
export interface Mark {
  kind: (typeof MARK_KINDS)[number];
  /** The id under which the provider may have stored it. */
  item?: string | undefined;
  /** A call's id, unless it is a mere counter. */
  id?: string | undefined;
  /** A call's name and arguments, together with those of all calls before it. */
  place?: string | undefined;
  text?: string | undefined;
  /** Reasoning's signature or encrypted content, and its length. */
  payload?: string | undefined;
  size?: number | undefined;
  /** A signature that belongs on the piece that follows it. */
  attached?: boolean | undefined;
}

/** The layers that a prompt cache matches on. */
export interface Prefix {
  tools: string;
  /** The same whatever the order of the tools and of their keys. */
  toolSet: string;
  system: string;
  settings: string;
  /** The messages before the model's first step. */
  opening: string;
  history: string;
  /** What `history` was before each of the model's last few steps. */
  earlier: string[];
  /** Whether the history holds a cache breakpoint. Absent where the API may cache without one. */
  breakpoint?: boolean | undefined;
  /** The lifetime that the request asked for. */
  ttlSeconds?: number | undefined;
}

/** All that the reasoning and cache checks know of one exchange. */
export interface Digests {
  api: Api;
  /** The model that was asked for, and the one that answered. */
  model?: string | undefined;
  servedBy?: string | undefined;
  /** Stands for the request's first marks, which an earlier event of the session spelled out. */
  base?: string | undefined;
  sent: Mark[];
  produced: Mark[];
  response?: string | undefined;
  previousResponse?: string | undefined;
  conversation?: string | undefined;
  /** The provider keeps this response's items. */
  stored?: boolean | undefined;
  /** Whether the request asks that earlier turns' reasoning be used, if it says. */
  keepsAll?: boolean | undefined;
  /** What the provider's error, or its report of what it removed, says of the request's reasoning. */
  refusal?: LossKind | undefined;
  removal?: boolean | undefined;
  prefix: Prefix;
}

/** 66 bits: digests are only ever compared within one session. */
export const DIGEST_LENGTH = 11;

export function digest(text: string): string {
  return hash("sha256", text, "base64url").slice(0, DIGEST_LENGTH);
}

export function optionalDigest(text: string | undefined): string | undefined {
  return text === undefined ? undefined : digest(text);
}

/** Names a list of marks, given the name of the list without its last one. */
export function extendChain(chain: string | undefined, mark: Mark): string {
  const { kind, item, id, place, text, payload, size, attached } = mark;
  return digest([chain, kind, item, id, place, text, payload, size, attached].join());
}
