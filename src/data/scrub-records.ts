import type { RecordChange } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { type Json, Mentions, scrub } from "./scrub.ts";

export interface ScrubDependencies {
  store: Store;
  /** Features keep records in memory and would save them back. Afterwards their jobs start again from the store. */
  withJobsStopped(work: () => Promise<void>): Promise<void>;
}

/** An erasure lists the traces that it looks for. */
export const ERASURE_KIND = "erasure";

async function* featureRecords({ records }: Store): AsyncGenerator<[RecordChange, Json]> {
  for await (const record of records.all()) {
    if (record.kind !== ERASURE_KIND && record.body !== null) yield [record, JSON.parse(record.body)];
  }
}

export async function readMentions(store: Store): Promise<Mentions> {
  const mentions = new Mentions();
  for await (const [, json] of featureRecords(store)) mentions.add(json);
  return mentions;
}

/** The changes that take the traces out of every record, of whatever kind. */
export async function scrubbedRecords(store: Store, traces: ReadonlySet<string>): Promise<RecordChange[]> {
  if (traces.size === 0) return [];
  const changes: RecordChange[] = [];
  for await (const [record, json] of featureRecords(store)) {
    const body = JSON.stringify(scrub(json, traces));
    if (body !== JSON.stringify(json)) changes.push({ ...record, body });
  }
  return changes;
}
