import type { Issue } from "../../model/repair.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { IssueLookup } from "./tracker.ts";

export const POLL_EVERY_MS = 2 * MINUTE_MS;

/** One that is not open matters less: it can only be reopened. Together they make at most 180 requests an hour. */
const LOOKUPS = [
  { isOpen: true, perPoll: 5, everyMs: POLL_EVERY_MS },
  { isOpen: false, perPoll: 1, everyMs: HOUR_MS },
];

export function afterLookup(issue: Issue, lookup: IssueLookup): Issue {
  if ("absence" in lookup) {
    // To do away with an open issue is as clear a no as "not planned". A closed one's fix is still to be verified.
    const isDeclined = lookup.absence !== "hidden" && issue.state === "open";
    return { ...issue, ...lookup, state: isDeclined ? "declined" : issue.state };
  }
  const { absence: _, ...known } = issue;
  return { ...known, ...lookup, ...(lookup.url !== issue.url && { filedUrl: issue.filedUrl ?? issue.url }) };
}

/** An issue that has left its project shows in no list of changes, so each is also asked for by itself, in turn. */
export function issuesToLookUp(
  issues: readonly Issue[],
  lookedUpAt: ReadonlyMap<string, number>,
  now: number,
): Issue[] {
  const last = ({ repairId }: Issue): number => lookedUpAt.get(repairId) ?? 0;
  const candidates = issues.filter(({ absence }) => !absence || absence === "hidden").sort((a, b) => last(a) - last(b));
  return LOOKUPS.flatMap(({ isOpen, perPoll, everyMs }) =>
    candidates
      .filter((issue) => (issue.state === "open") === isOpen && Math.abs(now - last(issue)) >= everyMs)
      .slice(0, perPoll),
  );
}
