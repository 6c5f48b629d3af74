import { hash } from "node:crypto";
import { identifyingSession } from "../model/imported-id.ts";
import { inBatches } from "../shared/batches.ts";
import type { RowHead } from "./blocks.ts";
import type { Database } from "./database.ts";
import { instant } from "./tsv.ts";

// People import the same folder again and again, also after its raw rows have expired, and a copied transcript
// can bear other times than its original. So imported events are remembered by identity alone.

const IDENTITIES_PER_QUERY = 1000;
/** Hashing more at once would hold up other requests. */
const IDENTITIES_PER_INSERT = 20_000;

function identityOf(row: RowHead, sessionId = row.sessionId): string {
  const identity = [row.table, identifyingSession(sessionId, row.id), row.id];
  return hash("sha256", JSON.stringify(identity), "base64url").slice(0, 16);
}

/** `formerSessionOf` gives another session under which a row may have been imported. */
export async function notYetImported(
  db: Database,
  rows: readonly RowHead[],
  formerSessionOf: (row: RowHead) => string | undefined,
): Promise<RowHead[]> {
  const seen = new Set<string>();
  const fresh = new Map<string, RowHead>();
  for (const batch of inBatches(rows, IDENTITIES_PER_QUERY)) {
    /** Each identity to ask for, with the one that its row has now. */
    const asked = new Map<string, string>();
    for (const row of batch) {
      const identity = identityOf(row);
      if (!seen.has(identity)) fresh.set(identity, row);
      seen.add(identity);
      if (!asked.has(identity)) asked.set(identity, identity);
      const formerSession = formerSessionOf(row);
      if (formerSession) asked.set(identityOf(row, formerSession), identity);
    }
    for (const identities of inBatches([...asked.keys()], IDENTITIES_PER_QUERY)) {
      const known = await db.tuples<[string]>(
        "SELECT identity FROM imported_events WHERE identity IN {identities:Array(String)}",
        { identities },
      );
      for (const [identity] of known) {
        fresh.delete(identity);
        fresh.delete(asked.get(identity) ?? identity);
      }
    }
  }
  return [...fresh.values()];
}

/** Call it once the rows are durable: a crash in between then causes a resend, which the store counts once. */
export async function rememberImported(db: Database, rows: readonly RowHead[], receivedAt: number): Promise<void> {
  for (const batch of inBatches(rows, IDENTITIES_PER_INSERT)) {
    const lines = batch.map((row) => `${identityOf(row)}\t${instant(receivedAt)}\n`);
    await db.insert("imported_events", ["identity", "receivedAt"], Buffer.from(lines.join("")));
  }
}
