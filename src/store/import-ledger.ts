import { hash } from "node:crypto";
import { identifyingSession } from "../model/imported-id.ts";
import { inBatches } from "../shared/batches.ts";
import type { Database } from "./database.ts";
import type { Row } from "./rows.ts";
import { instant } from "./tsv.ts";

// People import the same folder again and again, also after its raw rows have expired, and a copied transcript
// can bear other times than its original. So imported events are remembered by identity alone.

const IDENTITIES_PER_QUERY = 1000;

function identityOf({ table, common }: Row, sessionId = common.sessionId): string {
  const identity = [table, identifyingSession(sessionId, common.id), common.id];
  return hash("sha256", JSON.stringify(identity), "base64url").slice(0, 16);
}

/** `formerSessionOf` gives another session under which a row may have been imported. */
export async function notYetImported(
  db: Database,
  rows: readonly Row[],
  formerSessionOf: (row: Row) => string | undefined,
): Promise<Row[]> {
  const byIdentity = new Map<string, Row>();
  const currentByFormer = new Map<string, string>();
  for (const row of rows) {
    const identity = identityOf(row);
    if (!byIdentity.has(identity)) byIdentity.set(identity, row);
    const formerSession = formerSessionOf(row);
    if (formerSession) currentByFormer.set(identityOf(row, formerSession), identity);
  }
  const identities = [...byIdentity.keys(), ...currentByFormer.keys()];
  for (const batch of inBatches(identities, IDENTITIES_PER_QUERY)) {
    const known = await db.tuples<[string]>(
      "SELECT identity FROM imported_events WHERE identity IN {identities:Array(String)}",
      { identities: batch },
    );
    for (const [identity] of known) {
      byIdentity.delete(identity);
      byIdentity.delete(currentByFormer.get(identity) ?? identity);
    }
  }
  return [...byIdentity.values()];
}

/** Call it once the rows are durable: a crash in between then causes a resend, which the store counts once. */
export async function rememberImported(db: Database, rows: readonly Row[]): Promise<void> {
  if (rows.length === 0) return;
  const lines = rows.map((row) => `${identityOf(row)}\t${instant(row.common.receivedAt)}\n`);
  await db.insert("imported_events", ["identity", "receivedAt"], Buffer.from(lines.join("")));
}
