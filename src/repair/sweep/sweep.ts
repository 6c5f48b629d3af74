import { loadHabits } from "../../alerts/habits.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import { DELIVERY } from "../../model/delivery.ts";
import { unknownOf } from "../../model/failure-counts.ts";
import { REPAIR, REPAIR_REQUEST, type Repair } from "../../model/repair.ts";
import { SWEEP, type Sweep, type SweptGroup } from "../../model/sweep.ts";
import { stableId } from "../../shared/digest.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import { ninesOf } from "../../shared/nines.ts";
import { ceilTo, floorTo, iso, MINUTE_MS, type TimeRange } from "../../shared/time.ts";
import type { Database } from "../../store/database.ts";
import { listGroups } from "../../store/groups.ts";
import { put, type RecordChange } from "../../store/records.ts";
import { type Cell, countByVersion } from "../../store/repair-evidence.ts";
import { listTools } from "../../store/tools.ts";
import type { Announcer, RepairDependencies } from "../dependencies.ts";
import { WEEK_MS } from "../measure.ts";
import { originalOf } from "../other-forms.ts";
import { problemOfGroup, targetOf } from "../problems.ts";
import { changeOf, type Period } from "./find-changes.ts";
import { mayCover, notCovered, timeCovered } from "./known-problems.ts";
import { describeChange } from "./sweep-text.ts";

const WEEKS_COMPARED = 4;
const GROUPS_KEPT = 100;
const HABITS_KEPT = 50;
/** More tasks than this in a week would never be worked off. The rest are listed, and can be asked for. */
const MAX_TASKS = 25;

type ToolKey = Pick<SweptGroup, "service" | "environment" | "tool">;
const keyOf = ({ service, environment, tool }: ToolKey): string => JSON.stringify([service, environment, tool]);

type ToolTotal = ToolKey & { calls: number; unknown: number };

async function toolTotals(db: Database, range: TimeRange): Promise<Map<string, ToolTotal>> {
  const totals = groupBy(await listTools(db, range), keyOf).map((rows) => {
    const [{ service, environment, tool }] = rows;
    const unknown = sumOf(rows, unknownOf);
    return { service, environment, tool, calls: sumOf(rows, ({ calls }) => calls), unknown };
  });
  return new Map(totals.map((total) => [keyOf(total), total]));
}

/** The group's own repair, or another without whose failures the group would not have changed. */
async function repairFor(
  db: Database,
  repairs: readonly Repair[],
  { group, usual, week }: { group: Omit<SweptGroup, "getsTask" | "repair">; usual: Period; week: TimeRange },
): Promise<Repair | undefined> {
  const own = repairs.find(({ id }) => id === group.id);
  const original = own && originalOf(own, repairs);
  if (own) return original && timeCovered(original).to > week.from ? original : own;
  const count = async (from: number, to: number): Promise<Cell[]> => {
    const [start, end] = [floorTo(Math.max(from, week.from), MINUTE_MS), floorTo(Math.min(to, week.to), MINUTE_MS)];
    return start < end
      ? countByVersion(db, targetOf(problemOfGroup({ ...group, count: group.failures })), { from: start, to: end })
      : [];
  };
  for (const repair of repairs.filter((one) => mayCover(one, group))) {
    const { from, to } = timeCovered(repair);
    const inside = await count(from, to);
    if (inside.every(({ failures }) => failures === 0)) continue;
    const left = notCovered(repair, { inside, outside: [...(await count(0, from)), ...(await count(to, week.to))] });
    if (left.failures === 0 || !changeOf(group.errorClass, left, usual)) return repair;
  }
  return undefined;
}

/** Looks at the week up to `now`, and changes nothing. The id comes from `dueAt`, so two evaluators make one sweep. */
export async function findSweep(
  { store: { db, records }, config }: RepairDependencies,
  dueAt: number,
  now: number,
): Promise<Sweep> {
  const to = ceilTo(now, MINUTE_MS);
  const week = { from: to - WEEK_MS, to };
  const earlier = { from: week.from - WEEKS_COMPARED * WEEK_MS, to: week.from };
  const [tools, earlierTools] = [await toolTotals(db, week), await toolTotals(db, earlier)];
  const lastWeeksTools = await toolTotals(db, { from: week.from - WEEK_MS, to: week.from });
  const earlierGroups = new Map((await listGroups(db, earlier)).map((group) => [group.id, group]));

  const changed = (await listGroups(db, week)).flatMap((group) => {
    const { id, service, environment, tool, errorClass, title, count: failures, hiddenCount, sessions } = group;
    const current = { failures, sessions, calls: tools.get(keyOf(group))?.calls ?? failures };
    const { count = 0, sessions: earlierSessions = 0 } = earlierGroups.get(id) ?? {};
    const usual = { failures: count, sessions: earlierSessions, calls: earlierTools.get(keyOf(group))?.calls ?? 0 };
    const change = changeOf(errorClass, current, usual);
    if (!change || group.overflow) return [];
    const expected = Math.round((usual.failures / Math.max(1, usual.calls)) * current.calls);
    const names = { id, service, environment, tool, errorClass, title };
    return [{ group: { ...names, change, since: group.firstSeen, ...current, hiddenCount, expected }, usual, week }];
  });
  const isBug = ({ errorClass }: { errorClass: string }): number => Number(errorClass === UNKNOWN);
  changed.sort(({ group: a }, { group: b }) => isBug(b) - isBug(a) || b.sessions - a.sessions);
  const repairs = await records.list(REPAIR);
  const groups: SweptGroup[] = [];
  for (const found of changed.slice(0, GROUPS_KEPT)) {
    const { group } = found;
    const known = await repairFor(db, repairs, found);
    // An open repair of its own gets a comment.
    const isWanted = !known || (known.id === group.id && known.state === "open");
    const hasRoom = groups.filter(({ getsTask }) => getsTask).length < MAX_TASKS;
    const getsTask = isWanted && hasRoom && (group.errorClass === UNKNOWN || config.repair.sweep.fileExpected);
    groups.push({ ...group, getsTask, repair: known ? { id: known.id, state: known.state } : null });
  }
  const nines = [...tools.values()]
    .sort((a, b) => b.unknown - a.unknown || b.calls - a.calls)
    .map(({ unknown, ...tool }) => {
      const before = lastWeeksTools.get(keyOf(tool));
      const weekBefore = before ? ninesOf(before.unknown, before.calls) : null;
      return { ...tool, week: ninesOf(unknown, tool.calls), weekBefore };
    });
  const { asOf, habits: learned } = await loadHabits(records);
  const habits = asOf && Date.parse(asOf) > week.from ? learned.slice(0, HABITS_KEPT) : [];
  return { id: stableId("sweep", dueAt), from: iso(week.from), to: iso(to), groups, tools: nines, habits };
}

/** The sweep itself, its tasks and its digests, to be saved in one step. */
export function changesOfSweep(announcer: Announcer, sweep: Sweep, now: number): RecordChange[] {
  const requests = sweep.groups
    .filter(({ getsTask }) => getsTask)
    .map((group) => {
      const text = `The weekly sweep found it ${group.change === "new" ? "to be new" : "to have spiked"}: ${describeChange({ ...group, repair: null })}.`;
      const episode = { problem: problemOfGroup({ ...group, count: group.failures }), since: Date.parse(group.since) };
      return put(REPAIR_REQUEST, { action: "open", origin: "sweep", ...episode, at: now, alertId: null, text });
    });
  const digests = announcer.sweepDigests(sweep, now);
  return [put(SWEEP, sweep), ...requests, ...digests.map((digest) => put(DELIVERY, digest))];
}
