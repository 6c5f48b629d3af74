import type { Database } from "./database.ts";
import { STAMPS_BY_KIND } from "./other-writers.ts";
import { EVENT_TABLES } from "./rows.ts";

/** A kind of record, or the name of a table. */
export type ChangeSource = { name: string } | string;

/** All that an arriving event, or its correction, is written to first. */
export const EVENT_SOURCES: readonly ChangeSource[] = [...EVENT_TABLES, "model_call_checks"];

/** A value that differs after any write to these, by any process. */
export async function changeStamp(db: Database, sources: readonly ChangeSource[]): Promise<string> {
  const kinds = sources.flatMap((source) => (typeof source === "string" ? [] : source.name));
  const stamps: unknown[] = [];
  for (const source of sources) if (typeof source === "string") stamps.push(await db.revision(source));
  if (kinds.length > 0) stamps.push((await db.poll<[string]>(STAMPS_BY_KIND)).filter(([kind]) => kinds.includes(kind)));
  return JSON.stringify(stamps);
}

/** Wraps a job's work so that it runs only after one of `sources` was written, or once `atLeastEveryMs` has passed. */
export function onRecordChanges(
  db: Database,
  sources: readonly ChangeSource[],
  atLeastEveryMs: number,
  work: (now: number) => Promise<void>,
): (now: number) => Promise<void> {
  let last: { stamp: string; at: number } | undefined;
  return async (now) => {
    const stamp = await changeStamp(db, sources);
    if (last && stamp === last.stamp && Math.abs(now - last.at) < atLeastEveryMs) return;
    await work(now);
    last = { stamp, at: now };
  };
}
