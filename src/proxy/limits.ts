const MIB = 1024 * 1024;

/** These bound what is read, never what is passed on. docs/proxy.md states them. */
export const PROXY_LIMITS = {
  /** One body or WebSocket message, also once inflated. The largest request that Anthropic takes is 32 MB. */
  bodyBytes: 32 * MIB,
  /** Copies on their way to the reader. */
  backlogBytes: 128 * MIB,
  /** The bodies of all exchanges that are under way. */
  openBytes: 256 * MIB,
  /** The conversations of all open WebSockets, whose requests hold only what is new. */
  socketHistoryBytes: 64 * MIB,
  /** What is remembered of past responses, with the arguments of calls that await a result. */
  stepBytes: 64 * MIB,
  readerHeapMib: 1024,
} as const;
