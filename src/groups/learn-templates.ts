import { randomUUID } from "node:crypto";
import { currentGroupId, type ToolScope } from "../classify/group-links.ts";
import { planMerges } from "../classify/plan-merges.ts";
import { ownFrames } from "../classify/stack.ts";
import { MIN_VALUES } from "../classify/templates.ts";
import { UNKNOWN } from "../events/error-classes.ts";
import { stableId } from "../shared/digest.ts";
import { uniqueBy } from "../shared/group-by.ts";
import type { Job } from "../shared/job.ts";
import { plainText } from "../shared/plain-text.ts";
import { serial } from "../shared/serial.ts";
import { ALL_TIME, DAY_MS, SECOND_MS } from "../shared/time.ts";
import { listGroups } from "../store/groups.ts";
import { listWrittenBugs, readLatestStacks } from "../store/groups-parts.ts";
import { LINKS, MERGES, REGROUPINGS, REPAIR_STATES, TEMPLATES } from "../store/groups-state.ts";
import { put } from "../store/records.ts";
import { loadDecidedClasses } from "./decisions.ts";
import type { GroupDependencies } from "./dependencies.ts";
import { loadMerges, loadPriorities } from "./link-groups.ts";
import { applyRegroupings } from "./move-calls.ts";

const MAX_IDS_REMEMBERED = 100_000;

/** Merges the groups that prove to be one error, and carries out users' merges and splits. Anyone may run it. */
export function regroupJob(dependencies: GroupDependencies): Job {
  const { db, rollups } = dependencies.store;
  const inTurn = serial();
  const seenIds = new Set<string>();
  let mark: number | undefined;

  async function run(now: number): Promise<void> {
    await applyRegroupings(dependencies);
    const settledAt = await db.settledAt();
    const written = await listWrittenBugs(db, Math.min(mark ?? settledAt - DAY_MS, settledAt));
    const fresh = written.filter(({ groupId }) => !seenIds.has(groupId));
    if (fresh.length > 0) await rollups.refresh();
    for (const scope of uniqueBy(fresh, ({ service, environment, tool }) => `${service}\n${environment}\n${tool}`)) {
      if (!(await learn(dependencies, scope, now))) continue;
      await dependencies.intake.refresh();
      await applyRegroupings(dependencies);
    }
    if (seenIds.size > MAX_IDS_REMEMBERED) seenIds.clear();
    for (const { groupId } of fresh) seenIds.add(groupId);
    mark = settledAt;
  }
  return {
    name: "regroup",
    everyMs: 5 * SECOND_MS,
    run: (now) => inTurn(() => run(now)),
    // A run that another job began, and gave up waiting for, must end too.
    stop: () => inTurn(async () => undefined),
  };
}

/** Saves the merges that one tool's groups call for, and tells whether there were any. */
async function learn({ store }: GroupDependencies, scope: ToolScope, now: number): Promise<boolean> {
  const { db, records } = store;
  const { service, environment, tool } = scope;
  const where = { service, environment, tool };
  const listed = await listGroups(db, { ...ALL_TIME, ...where });
  const bugs = listed.filter(({ errorClass, overflow }) => errorClass === UNKNOWN && !overflow);
  const templates = await records.list(TEMPLATES, { where });
  if (bugs.length < MIN_VALUES.atOneLine && templates.length === 0) return false;

  const [merges, links] = [await loadMerges(records), await records.list(LINKS)];
  const stacks = await readLatestStacks(db, bugs);
  const priorityOf = await loadPriorities(records);
  const linkedIds = new Set(links.map(({ ownId }) => ownId));
  const pinnedIds = new Set([
    ...links.filter(({ isPinned }) => isPinned).map(({ groupId }) => groupId),
    ...(await loadDecidedClasses(records)).keys(),
    ...(await records.list(REPAIR_STATES, { where: { state: "declined", tool } })).map(({ id }) => id),
  ]);
  const plans = planMerges(
    bugs
      .filter(({ id }) => stacks.has(id) && !merges.has(id))
      .map(({ id, title, count }) => ({
        ...{ id, title, calls: count, line: lineOf(stacks.get(id) ?? ""), priority: priorityOf(id) },
        ...{ isPinned: pinnedIds.has(id), wasLeftOut: linkedIds.has(id) },
      })),
    templates.map((template) => ({ ...template, groupId: currentGroupId(merges, template.groupId) })),
  );
  await records.saveAll(
    plans.flatMap(({ template: title, intoId, groupIds, leftOutIds }) => [
      ...(templates.some((known) => known.title === title)
        ? []
        : [
            put(TEMPLATES, {
              id: stableId(service, environment, tool, title),
              ...where,
              title,
              groupId: intoId,
              isRejected: false,
            }),
          ]),
      ...groupIds.map((groupId) => put(MERGES, { groupId, intoId, title: "", origin: "template", at: now })),
      ...leftOutIds
        .filter((id) => !linkedIds.has(id))
        .map((id) => put(LINKS, { ownId: id, groupId: id, title: "", isPinned: false })),
      put(REGROUPINGS, { id: randomUUID(), action: "merge", ...where, groupId: intoId, at: now, isStarted: false }),
    ]),
  );
  return plans.length > 0;
}

/** The folder is left out, since it differs from one machine to the next. */
function lineOf(stack: string): string {
  const [frame] = ownFrames(plainText(stack));
  return frame?.line ? `${frame.file.split(/[/\\]/).at(-1)}:${frame.line}` : "";
}
