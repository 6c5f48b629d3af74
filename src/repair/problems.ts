import { kindNamed } from "../alerts/kinds/index.ts";
import { REASONING_DROPPED } from "../alerts/kinds/reasoning-dropped.ts";
import { currentGroupId, type Merge } from "../classify/group-links.ts";
import { UNKNOWN } from "../events/error-classes.ts";
import type { Finding } from "../model/alert.ts";
import { type Episode, ERROR_GROUP, isUnknownGroup, type Problem, type Repair } from "../model/repair.ts";
import { stableId } from "../shared/digest.ts";
import { groupBy, sumOf } from "../shared/group-by.ts";
import type { Database } from "../store/database.ts";
import { findGroup, type Group } from "../store/groups.ts";
import type { Cell, Target } from "../store/repair-evidence.ts";

/** A group with less of an alert's failures than this only happened to grow at the same time. */
const MIN_SHARE = 0.1;

export const isHarnessBug = (problem: Problem): boolean =>
  isUnknownGroup(problem) || problem.kind === REASONING_DROPPED;

/** A bug has to vanish. What also happened before it, as expected errors do, only has to come down again. */
export function mustVanish(problem: Problem, usual: readonly Cell[]): boolean {
  return isUnknownGroup(problem) || (isHarnessBug(problem) && usual.every(({ failures }) => failures === 0));
}

export function targetOf(problem: Problem & Partial<Pick<Repair, "schemaChanges">>): Target {
  // A change of several tools' schemas is not judged by the mistakes that models make with the others.
  const tools = [...new Set(problem.schemaChanges?.map(({ tool }) => tool))];
  if (problem.kind !== ERROR_GROUP) return { ...problem, groupId: null, ...(tools.length > 1 && { tools }) };
  // Once the harness declares a class for an Unknown error, the same message is no longer the bug.
  return { ...problem, groupId: problem.id, errorClass: problem.errorClass === UNKNOWN ? UNKNOWN : null };
}

export function problemOfGroup(
  group: Pick<Group, "id" | "service" | "environment" | "tool" | "errorClass" | "title"> & {
    count: number;
    hiddenCount?: number | undefined;
  },
): Problem {
  const { id, service, environment, tool, errorClass, count, hiddenCount = 0 } = group;
  const title = `${tool}${2 * hiddenCount > count ? " (hidden failure)" : ""}: ${group.title}`;
  return { id, kind: ERROR_GROUP, service, environment, tool, model: null, errorClass, title };
}

export const episodeOfGroup = (group: Group): Episode => ({
  problem: problemOfGroup(group),
  since: Date.parse(group.firstSeen),
});

export function episodeOfAlert(alert: Finding): Episode {
  const { service, environment, tool, model, errorClass, title } = alert;
  const { kind, subject } = kindNamed(alert.kind)?.repairedAs?.(alert) ?? alert;
  const id = stableId(kind, service, environment, tool, model, errorClass, subject);
  return {
    problem: { id, kind, service, environment, tool, model, errorClass, title },
    since: Date.parse(alert.since),
  };
}

type CountedGroup = Pick<Finding["groups"][number], "id" | "count">;

/** The groups that make up an alert on Unknown errors, as they are after any merges. Each is a bug of its own. */
export function leadingGroups({ errorClass, groups }: Finding, merges: ReadonlyMap<string, Merge>): CountedGroup[] {
  if (errorClass !== UNKNOWN) return [];
  const current = groups.map(({ id, count }) => ({ id: currentGroupId(merges, id), count }));
  const total = sumOf(current, ({ count }) => count);
  return groupBy(current, ({ id }) => id)
    .map((own) => ({ id: own[0].id, count: sumOf(own, ({ count }) => count) }))
    .filter(({ count }, index) => index === 0 || count >= MIN_SHARE * total);
}

/** Errors from past the limit on groups may be unrelated, so they get one repair only `withOverflow`. */
export async function unknownEpisodes(
  db: Database,
  groups: readonly CountedGroup[],
  withOverflow: boolean,
): Promise<Episode[]> {
  const episodes: Episode[] = [];
  for (const { id, count } of groups) {
    const group = await findGroup(db, id);
    if (group?.errorClass !== UNKNOWN) continue;
    // A template that was learned since the alert counted them may have taken most of them.
    if (!group.overflow || (withOverflow && 2 * group.count > count)) episodes.push(episodeOfGroup(group));
  }
  return episodes;
}

/** The repair of the change of schema that made this group jump. The group gets none of its own. */
export function repairOfJumpedGroup(repairs: readonly Repair[], groupId: string | undefined): Repair | undefined {
  return repairs.find(({ schemaChanges }) => schemaChanges.some(({ groupIds }) => groupIds.includes(groupId ?? "")));
}

/** The repair of an alert that is not about error groups. It may have widened since its id was made. */
export function repairOfAlert(repairs: readonly Repair[], alert: Finding & { incidentId: string }): Repair | undefined {
  const others = repairs.filter(({ kind }) => kind !== ERROR_GROUP);
  const { problem } = episodeOfAlert(alert);
  const scope = ["kind", "service", "environment", "tool", "model", "errorClass"] as const;
  return (
    others.find(({ incidentIds }) => incidentIds.includes(alert.incidentId)) ??
    repairOfJumpedGroup(repairs, alert.groups[0]?.id) ??
    others.find(({ id }) => id === problem.id) ??
    others.find((repair) => alert.subject === null && scope.every((field) => repair[field] === problem[field]))
  );
}
