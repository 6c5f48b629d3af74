import type { RecordKind } from "../model/record-kind.ts";
import { inBatches } from "../shared/batches.ts";
import type { Records } from "./records.ts";

const IDS_PER_QUERY = 1000;

/** For lists of ids that may be longer than a query takes. */
export async function recordsById<Value>(
  records: Records,
  kind: RecordKind<Value>,
  ids: readonly string[],
): Promise<Value[]> {
  const distinct = [...new Set(ids)];
  const found: Value[] = [];
  for (const batch of inBatches(distinct, IDS_PER_QUERY)) {
    found.push(...(await records.list(kind, { ids: batch })));
  }
  return found;
}
