import type { Database } from "./database.ts";

/** A value that differs after any save of these kinds, by any process. It reads no record's body, so it is cheap. */
async function changeStamp(db: Database, kinds: readonly string[]): Promise<string | undefined> {
  const sql = "SELECT toString(sum(version)) FROM records WHERE kind IN {kinds:Array(String)}";
  return (await db.poll<[string]>(sql, { kinds }))[0]?.[0];
}

/** Wraps a job's work so that it runs only after one of `kinds` was saved, or once `atLeastEveryMs` has passed. */
export function onRecordChanges(
  db: Database,
  kinds: readonly { name: string }[],
  atLeastEveryMs: number,
  work: (now: number) => Promise<void>,
): (now: number) => Promise<void> {
  const names = kinds.map(({ name }) => name);
  let last: { stamp: string | undefined; at: number } | undefined;
  return async (now) => {
    const stamp = await changeStamp(db, names);
    if (last && stamp === last.stamp && Math.abs(now - last.at) < atLeastEveryMs) return;
    await work(now);
    last = { stamp, at: now };
  };
}
