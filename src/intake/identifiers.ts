import { createHmac } from "node:crypto";
import { memo } from "../shared/memo.ts";
import type { Redact } from "./redact.ts";

/** In characters: about 20,000 ids. */
const REMEMBERED_IDS = 2_000_000;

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
  const [users, sessions] = [memo<string>(REMEMBERED_IDS), memo<string>(REMEMBERED_IDS)];
  return { user: (id) => users(id, keyedHash), session: (id) => sessions(id, safe), event: safe };
}
