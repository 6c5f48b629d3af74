import { FINGERPRINT_VERSION, fingerprintOf } from "../classify/fingerprint.ts";
import { ownGroupId } from "../classify/group-directory.ts";
import { type Claim, type Link, planLinks } from "../classify/plan-links.ts";
import { readError } from "../classify/read-error.ts";
import { listGroupSamples } from "../store/groups-history.ts";
import { LINKS, MARKS, MERGES, REPAIR_STATES } from "../store/groups-state.ts";
import { put, type Records } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { loadDecidedClasses } from "./decisions.ts";

/**
 * Links by the id that a fingerprint would give. On the first start of a release that fingerprints differently, the
 * stored failures are fingerprinted again, so that each group keeps its id, decision and issue.
 */
export async function loadLinks(store: Store, redact: (text: string) => string): Promise<Map<string, Link>> {
  const { records } = store;
  if ((await records.get(MARKS, "linkedVersion"))?.value !== FINGERPRINT_VERSION) {
    const { links, merges } = planLinks(await listClaims(store, redact), await loadPriorities(records));
    await records.saveAll([
      ...links.map((link) => put(LINKS, link)),
      ...merges.map((merge) => put(MERGES, merge)),
      put(MARKS, { name: "linkedVersion", value: FINGERPRINT_VERSION }),
    ]);
  }
  return new Map((await records.list(LINKS)).map((link) => [link.ownId, link]));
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

/** A repair that is under way counts most, then one that has ended, then a class that a user gave. */
async function loadPriorities(records: Records): Promise<(groupId: string) => number> {
  const states = new Map((await records.list(REPAIR_STATES)).map(({ id, state }) => [id, state]));
  const decided = await loadDecidedClasses(records);
  return (groupId) => {
    const state = states.get(groupId);
    if (state) return state === "open" || state === "verifying" ? 3 : 2;
    return decided.has(groupId) ? 1 : 0;
  };
}
