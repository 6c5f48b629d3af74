import { learnTemplates, templateMatcher, type Wording } from "./templates.ts";

/** A tool's group of Unknown errors. */
export interface Candidate extends Wording {
  calls: number;
  /** Of groups that become one, that with the highest lives on, and then the largest. */
  priority: number;
  /** A user has split it off, classed it or declined its repair, so only a user merges it. */
  isPinned: boolean;
  /** It fitted a template and was left out, as one raised at another line is. */
  wasLeftOut: boolean;
}

export interface KnownTemplate {
  title: string;
  groupId: string;
  /** A user has split its group up. */
  isRejected: boolean;
}

export interface PlannedMerge {
  template: string;
  intoId: string;
  groupIds: string[];
  /** Groups that fit the template, and must stay as they are. */
  leftOutIds: string[];
}

/** What to merge in one tool: the groups that prove a template, and those that began while one was on its way to intake. */
export function planMerges(groups: readonly Candidate[], known: readonly KnownTemplate[]): PlannedMerge[] {
  const plans: PlannedMerge[] = [];
  let free = groups.filter(({ isPinned }) => !isPinned);
  const owners = new Set(known.filter(({ isRejected }) => !isRejected).map(({ groupId }) => groupId));
  for (const { title, groupId, isRejected } of known) {
    const matches = templateMatcher(title);
    const fitting = free.filter((group) => !owners.has(group.id) && matches(group.title));
    const taken = new Set(isRejected ? fitting : fitting.filter(({ wasLeftOut }) => !wasLeftOut));
    free = free.filter((group) => !taken.has(group));
    if (!isRejected && taken.size > 0)
      plans.push({ template: title, intoId: groupId, groupIds: [...taken].map(({ id }) => id), leftOutIds: [] });
  }

  const learned = learnTemplates(free);
  const merged = new Set([...plans, ...learned].flatMap(({ groupIds }) => groupIds));
  for (const title of new Set(learned.map((one) => one.title))) {
    const ids = new Set(learned.filter((one) => one.title === title).flatMap(({ groupIds }) => groupIds));
    const members = free
      .filter(({ id }) => ids.has(id))
      .sort((a, b) => b.priority - a.priority || b.calls - a.calls || a.id.localeCompare(b.id))
      .map(({ id }) => id);
    const intoId = known.find((one) => one.title === title)?.groupId ?? members[0] ?? "";
    const matches = templateMatcher(title);
    const leftOut = groups.filter((group) => !merged.has(group.id) && group.id !== intoId && matches(group.title));
    const groupIds = members.filter((id) => id !== intoId);
    plans.push({ template: title, intoId, groupIds, leftOutIds: leftOut.map(({ id }) => id) });
  }
  return plans;
}
