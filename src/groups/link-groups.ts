import { FINGERPRINT_PREFIX, FINGERPRINT_VERSION, fingerprintOf } from "../classify/fingerprint.ts";
import { ownGroupId } from "../classify/group-directory.ts";
import { readError } from "../classify/read-error.ts";
import { listOutdatedSamples } from "../store/groups-history.ts";
import { LINKS, MARKS } from "../store/groups-state.ts";
import { put } from "../store/records.ts";
import type { Store } from "../store/store.ts";

/**
 * Group ids by the id that a fingerprint would give. On the first start of a release that fingerprints differently,
 * each stored group's latest failure is fingerprinted again, so that the group keeps its id, decision and issue.
 */
export async function loadLinks({ db, records }: Store): Promise<Map<string, string>> {
  const links = new Map((await records.list(LINKS)).map(({ ownId, groupId }) => [ownId, groupId]));
  if ((await records.get(MARKS, "linkedVersion"))?.value === FINGERPRINT_VERSION) return links;

  const changes = [put(MARKS, { name: "linkedVersion", value: FINGERPRINT_VERSION })];
  for await (const sample of listOutdatedSamples(db, FINGERPRINT_PREFIX)) {
    const ownId = ownGroupId(sample, fingerprintOf(readError(sample), sample).fingerprint);
    // Where two groups become one, the larger comes first and lives on.
    if (links.has(ownId)) continue;
    links.set(ownId, sample.groupId);
    changes.push(put(LINKS, { ownId, groupId: sample.groupId }));
  }
  await records.saveAll(changes);
  return links;
}
