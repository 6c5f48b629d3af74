import { groupBy, sumOf } from "../shared/group-by.ts";

/** Points a fingerprint, named by the id that its own group would have, to a group that is older than it. */
export interface Link {
  ownId: string;
  groupId: string;
  /** Empty when the fingerprint's own title holds. */
  title: string;
}

/** Stored failures of a group, and the fingerprint that they would get now. */
export interface Claim extends Link {
  calls: number;
}

export interface LinkPlan {
  links: Link[];
  /** The groups that are left with no fingerprint. */
  merges: { groupId: string; intoId: string }[];
}

/**
 * Keeps every error that is going on in a group that exists. A group that would now be split keeps all its parts,
 * since a new group would open a second issue. Of groups that become one, that with the highest priority lives on,
 * and then the largest.
 */
export function planLinks(claims: readonly Claim[], priorityOf: (groupId: string) => number): LinkPlan {
  const byGroup = groupBy(claims, ({ groupId }) => groupId);
  const sizes = new Map(byGroup.map((own) => [own[0].groupId, sumOf(own, ({ calls }) => calls)]));
  const sizeOf = ({ groupId }: Claim): number => sizes.get(groupId) ?? 0;
  const ranked = claims.toSorted(
    (a, b) =>
      priorityOf(b.groupId) - priorityOf(a.groupId) ||
      sizeOf(b) - sizeOf(a) ||
      a.groupId.localeCompare(b.groupId) ||
      b.calls - a.calls,
  );
  const winners = new Map<string, Claim>();
  for (const claim of ranked) if (!winners.has(claim.ownId)) winners.set(claim.ownId, claim);

  const won = groupBy(winners.values(), ({ groupId }) => groupId);
  const links = won.flatMap((own) =>
    own.map(({ ownId, groupId, title }) => ({ ownId, groupId, title: own.length > 1 ? title : "" })),
  );
  const survivors = new Set(links.map(({ groupId }) => groupId));
  const merges = new Map<string, string>();
  for (const { groupId, ownId } of ranked) {
    if (!survivors.has(groupId) && !merges.has(groupId)) merges.set(groupId, winners.get(ownId)?.groupId ?? ownId);
  }
  return {
    links: links.filter(({ ownId, groupId, title }) => ownId !== groupId || title),
    merges: [...merges].map(([groupId, intoId]) => ({ groupId, intoId })),
  };
}
