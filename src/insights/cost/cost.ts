import type { GroupRot } from "../../model/advice.ts";
import type { Cost, GroupCost } from "../../model/cost.ts";
import { inBatches } from "../../shared/batches.ts";
import { groupBy } from "../../shared/group-by.ts";
import { HOUR_MS, iso } from "../../shared/time.ts";
import { describeContents } from "../../store/contents.ts";
import type { Database } from "../../store/database.ts";
import type { Filter } from "../../store/filter.ts";
import { type Group, listGroups } from "../../store/groups.ts";
import {
  countFailures,
  listServicesWithSuccesses,
  readSessions,
  sampleHitSessions,
} from "../../store/insights/session-events.ts";
import { latestToolCalls } from "../../store/recent.ts";
import { contextRotOfGroups } from "../advice/context-rot.ts";
import { type Case, casesOf } from "./cases.ts";
import { summarise } from "./summarise.ts";

/** Of all tools and services, since every row of the period is read to find a session's. */
export const MAX_CALLS_READ = 2_000_000;
/** 200 sessions put a share within 7 points. The limit keeps their list within a query's parameter. */
const SAMPLE = { size: 200, limit: 4000 };
/** How long after the last failure its session is still read. */
const FOLLOW_MS = 2 * HOUR_MS;
const GROUPS_PER_READ = 500;

interface Followed {
  cases: Case[];
  rot: Map<string, GroupRot>;
  sampledFrom: string | null;
}

async function followGroups(
  db: Database,
  groups: readonly Group[],
  filter: Filter,
  now: number,
  isByGroup: boolean,
): Promise<Followed> {
  const firstSeen = Math.max(filter.from, Math.min(...groups.map((group) => Date.parse(group.firstSeen))));
  const to = Math.min(filter.to, Math.max(...groups.map(({ lastSeen }) => Date.parse(lastSeen))) + 1);
  const { from } = await latestToolCalls(db, { from: firstSeen, to }, MAX_CALLS_READ);
  const sampledFrom = from > firstSeen ? iso(from) : null;
  const [asked, groupIds] = [{ ...filter, from, to }, groups.map(({ id }) => id)];
  const hits = await sampleHitSessions(db, asked, { ...SAMPLE, groupIds, isByGroup });
  if (hits.length === 0) return { cases: [], rot: new Map(), sampledFrom };

  const readUntil = to + FOLLOW_MS;
  const [reporting, sessions] = await Promise.all([
    listServicesWithSuccesses(db, { from: from - FOLLOW_MS, to: readUntil }),
    readSessions(db, asked, hits, readUntil),
  ]);
  const blind = new Set(groups.filter(({ service }) => !reporting.includes(service)).map(({ id }) => id));
  // A session that was drawn for one group would tilt another's sample towards sessions with many failures.
  const drawn = new Set(hits.map(({ drawnFor, key }) => `${drawnFor} ${key}`));
  const cases = sessions
    .flatMap((session) => casesOf(session, { readUntil, now }))
    .filter(({ groupId, session }) => drawn.has(`${isByGroup ? groupId : ""} ${session}`))
    .map((one): Case => {
      const { session, groupId, failures } = one;
      return blind.has(groupId) && "outcome" in one ? { session, groupId, failures, reason: "no_successes" } : one;
    });
  const sessionKeys = sessions.filter(({ hasId }) => hasId).map(({ key }) => key);
  const rot = await contextRotOfGroups(db, { groupIds, sessionKeys }, { from, to: readUntil });
  return { cases, rot, sampledFrom };
}

function rotOf(found: GroupRot | undefined): Cost["contextRot"] {
  if (!found) return null;
  const { failures, tokensLeft, tokensReread, nextCallFails } = found;
  return { failures, tokensLeft, tokensReread, nextCallFails };
}

/** What the agent did after each group's failures that match the filter. The groups are as listed with that filter. */
export async function costsOfGroups(
  db: Database,
  groups: readonly Group[],
  filter: Filter,
  now: number,
): Promise<GroupCost[]> {
  const costs: GroupCost[] = [];
  for (const batch of inBatches(groups, GROUPS_PER_READ)) {
    const { cases, rot, sampledFrom } = await followGroups(db, batch, filter, now, true);
    const byGroup = new Map(groupBy(cases, ({ groupId }) => groupId).map((own) => [own[0].groupId, own]));
    for (const { id, tool, errorClass, title, count, sessions } of batch) {
      const figures = { ...summarise(byGroup.get(id) ?? []), sampledFrom, contextRot: rotOf(rot.get(id)) };
      costs.push({ groupId: id, tool, errorClass, title, failures: count, sessions, ...figures });
    }
  }
  return costs;
}

/** The cost of the failures that match the filter, taken together. Null when there are none. */
export async function costOfFailures(db: Database, filter: Filter, now: number): Promise<Cost | null> {
  const groups = await listGroups(db, filter, { limit: GROUPS_PER_READ, offset: 0 });
  if (groups.length === 0) return null;
  const [totals, { cases, rot, sampledFrom }] = await Promise.all([
    countFailures(db, filter),
    followGroups(db, groups, filter, now, false),
  ]);
  return {
    ...totals,
    ...summarise(cases),
    sampledFrom,
    contextRot: rotOf(rot.get("failed")),
  };
}

/** The present of a replay. A session that was active when the files end may have gone on. */
export async function endOfRecords(db: Database, now: number): Promise<number> {
  return Math.min(now, Date.parse((await describeContents(db)).span?.to ?? "") || now);
}
