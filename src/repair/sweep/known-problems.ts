import { ERROR_GROUP, type Repair } from "../../model/repair.ts";
import type { SweptGroup } from "../../model/sweep.ts";
import { ALL_TIME, type TimeRange } from "../../shared/time.ts";
import type { Cell } from "../../store/repair-evidence.ts";
import { sum } from "../counts.ts";
import type { Period } from "./find-changes.ts";

type GroupName = Pick<SweptGroup, "id" | "service" | "environment" | "tool" | "errorClass" | "title">;

/**
 * Whether a repair with another id may be about this group: one whose fault took this form, that of an alert on its
 * class, or the closed one of the same error by another call path.
 */
export function mayCover(repair: Repair, group: GroupName): boolean {
  if (repair.otherGroupIds.includes(group.id)) return true;
  const isInScope =
    repair.service === group.service &&
    repair.environment === group.environment &&
    (repair.tool ?? group.tool) === group.tool &&
    repair.errorClass === group.errorClass;
  if (!isInScope || repair.id === group.id) return false;
  return repair.kind !== ERROR_GROUP || (repair.verification !== null && repair.title.endsWith(`: ${group.title}`));
}

/** The time whose failures the repair accounts for. */
export function timeCovered({ since, until, firstSince, verification }: Repair): TimeRange {
  return { from: firstSince ?? since, to: Date.parse(verification?.verifiedAt ?? "") || (until ?? ALL_TIME.to) };
}

/** A group's week, cut at the edges of the time that a repair covers. */
export interface CutWeek {
  inside: readonly Cell[];
  outside: readonly Cell[];
}

/** What is left of the week without the calls that the repair accounts for. Old clients go on failing after a fix. */
export function notCovered({ model }: Repair, { inside, outside }: CutWeek): Period {
  const isOwn = (cell: Cell): boolean => (model ?? cell.model) === cell.model;
  const failed = new Set(inside.filter((cell) => isOwn(cell) && cell.failures > 0).map(({ version }) => version));
  const left = [
    ...inside.filter((cell) => !isOwn(cell)),
    ...outside.filter((cell) => !isOwn(cell) || cell.version === "" || !failed.has(cell.version)),
  ];
  return { failures: sum(left, "failures"), sessions: sum(left, "sessions"), calls: sum(left, "calls") };
}
