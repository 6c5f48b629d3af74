import { createHmac } from "node:crypto";
import type { Redact } from "./redact.ts";

const REMEMBERED_TEXTS = 20_000;

/** Names and session ids recur from event to event, so each is worked out once. */
export function remembering<Result>(compute: (text: string) => Result): (text: string) => Result {
  const known = new Map<string, Result>();
  return (text) => {
    let result = known.get(text);
    if (result === undefined) {
      if (known.size >= REMEMBERED_TEXTS) known.clear();
      result = compute(text);
      known.set(text, result);
    }
    return result;
  };
}

/** How the ids that a harness sends are stored. */
export interface Identifiers {
  user(userId: string): string;
  session(sessionId: string): string;
  event(id: string): string;
}

export function createIdentifiers(key: string, redact: Redact): Identifiers {
  const keyedHash = (text: string): string => createHmac("sha256", key).update(text).digest("hex").slice(0, 32);
  // Redacting an id that holds an address would merge it with others, so such an id is hashed.
  const safe = (id: string): string => (redact(id) === id ? id : keyedHash(id));
  return { user: remembering(keyedHash), session: remembering(safe), event: safe };
}
