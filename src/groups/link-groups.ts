import { FINGERPRINT_VERSION, fingerprintOf } from "../classify/fingerprint.ts";
import { GroupLinks, ownGroupId } from "../classify/group-links.ts";
import { type Claim, planLinks } from "../classify/plan-links.ts";
import { readError } from "../classify/read-error.ts";
import { listGroupSamples } from "../store/groups-history.ts";
import { LINKS, MARKS, MERGES, REPAIR_STATES, type StoredMerge, TEMPLATES } from "../store/groups-state.ts";
import { put, type Records } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { loadDecidedClasses } from "./decisions.ts";

/**
 * The links that intake starts with. On the first start of a release that fingerprints differently, the
 * stored failures are fingerprinted again, so that each group keeps its id, decision and issue.
 */
export async function loadLinks(store: Store, redact: (text: string) => string): Promise<GroupLinks> {
  const { records } = store;
  if ((await records.get(MARKS, "linkedVersion"))?.value !== FINGERPRINT_VERSION) {
    const { links, merges } = planLinks(await listClaims(store, redact), await loadPriorities(records));
    await records.saveAll([
      ...links.map((link) => put(LINKS, { ...link, isPinned: false })),
      ...merges.map((merge) => put(MERGES, { ...merge, title: "", origin: "upgrade", at: 0 })),
      put(MARKS, { name: "linkedVersion", value: FINGERPRINT_VERSION }),
    ]);
  }
  return readLinks(records);
}

export async function readLinks(records: Records): Promise<GroupLinks> {
  const [links, merges] = [await records.list(LINKS), await records.list(MERGES)];
  return new GroupLinks(links, merges, await records.list(TEMPLATES, { activeOnly: true }));
}

/** By the id of the group that was merged away. */
export async function loadMerges(records: Records): Promise<Map<string, StoredMerge>> {
  return new Map((await records.list(MERGES)).map((merge) => [merge.groupId, merge]));
}

async function listClaims({ db }: Store, redact: (text: string) => string): Promise<Claim[]> {
  const claims: Claim[] = [];
  for await (const stored of listGroupSamples(db)) {
    // The same error, arriving now, may have more redacted.
    const sample = { ...stored, message: redact(stored.message), stack: redact(stored.stack) };
    const ownId = ownGroupId(sample, fingerprintOf(readError(sample), sample).fingerprint);
    claims.push({ ownId, groupId: sample.groupId, title: redact(sample.title), calls: sample.calls });
  }
  return claims;
}

export const REPAIR_UNDER_WAY = 3;

/** A repair that is under way counts most, above all with an issue. Then one that has ended, then a class that a user gave. */
export async function loadPriorities(records: Records): Promise<(groupId: string) => number> {
  const repairs = new Map((await records.list(REPAIR_STATES)).map((repair) => [repair.id, repair]));
  const decided = await loadDecidedClasses(records);
  return (groupId) => {
    const { state, filing } = repairs.get(groupId) ?? {};
    if (state === "open" || state === "verifying") return REPAIR_UNDER_WAY + (filing ? 1 : 0);
    if (state) return 2;
    return decided.has(groupId) ? 1 : 0;
  };
}
