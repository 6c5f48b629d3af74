// What the proxy and its reader, which is a process of its own, say to each other.
import type { Api } from "../sdk/exchange/digests.ts";
import type { Stats } from "../sdk/queue.ts";

export type Side = "request" | "response";

/** What is known of a model call before its body. It holds no key: neither the query nor any other header. */
export interface Head {
  api: Api;
  model: string | undefined;
  time: number;
  /** Only those that name the client and its session. */
  headers: Record<string, string>;
  /** `compaction` carries tool results like any request, but its answer is no step of the conversation. */
  form: "http" | "websocket" | "compaction";
}

/** One piece of the copy of an exchange or a WebSocket. */
export type Piece<Bytes = Uint8Array> = { id: number } & (
  | { kind: "open"; head: Head }
  | { kind: "encoding"; side: Side; encoding: string }
  | { kind: "data"; side: Side; time: number; bytes: Bytes }
  | { kind: "request-end" }
  /** `hasGap`: the reader was too far behind to be given all of it. */
  | { kind: "end"; time: number; hasGap: boolean }
);

export interface ReaderSettings {
  url: string;
  service?: string | undefined;
  environment?: string | undefined;
  harnessVersion?: string | undefined;
  sendArguments: boolean;
}

/** In place of its bytes a piece has their number. They go to the reader's standard input, which spares a copy. */
export type ToReader = { settings: ReaderSettings } | { pieces: Piece<number>[]; size: number } | { stop: true };

export const MISSES = ["tooLarge", "unreadable", "overloaded", "unmatchedResults"] as const;
export type Miss = (typeof MISSES)[number];
export type Counter = "modelCalls" | "toolCalls" | Miss;

export interface FromReader {
  /** The bytes of pieces that it has dealt with since its last message. */
  size?: number;
  counted?: Partial<Record<Counter, number>>;
  events?: Stats;
  problem?: string;
}
