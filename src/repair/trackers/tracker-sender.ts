import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Delivery } from "../../model/delivery.ts";
import type { RecordKind } from "../../model/record-kind.ts";
import { ISSUE, type Issue, REPAIR, type Repair, type TrackerName } from "../../model/repair.ts";

import type { Sender } from "../../outbox/outbox.ts";
import { RefusedError } from "../../outbox/send-errors.ts";
import { MINUTE_MS } from "../../shared/time.ts";
import { put, type RecordChange } from "../../store/records.ts";
import { buildBrief } from "../brief/brief.ts";
import { prose, titleText } from "../brief/escape.ts";
import { briefMarkdown } from "../brief/markdown.ts";
import type { RepairDependencies } from "../dependencies.ts";
import { IssueGoneError, type Tracker } from "./tracker.ts";
import { loadTracker, projectsOf } from "./trackers.ts";

const POLL_EVERY_MS = 2 * MINUTE_MS;
/** Polls overlap by this much, for clocks that differ and for changes that show late. */
const POLL_OVERLAP_MS = 10 * MINUTE_MS;

const timestampSchema = z.object({ id: z.string(), at: z.number() });
type Timestamp = z.infer<typeof timestampSchema>;

/** Up to when a project's changes have been read. */
const POLLED: RecordKind<Timestamp> = { name: "tracker_poll", schema: timestampSchema, id: ({ id }) => id };

/** A tracker's webhook only prompts a poll, so events that come twice or out of order do no harm. */
export const POLL_REQUEST: RecordKind<Timestamp> = {
  name: "tracker_nudge",
  schema: timestampSchema,
  id: ({ id }) => id,
};

export function trackerSender(name: TrackerName, dependencies: RepairDependencies): Sender {
  const { config } = dependencies;
  const { records } = dependencies.store;
  let loading: Promise<Tracker> | undefined;
  const load = (): Promise<Tracker> => (loading ??= loadTracker(name, config.repair));
  const bodyOf = async (repair: Repair): Promise<string> =>
    briefMarkdown(await buildBrief(dependencies, repair), config);

  async function file(repair: Repair, delivery: Delivery): Promise<RecordChange[]> {
    // The settings are read again, since correcting a mistyped repository is how a blocked issue gets filed.
    const [place] = projectsOf(config, repair);
    const project = (place?.tracker === name ? place : repair.filing)?.project ?? "";
    const [title, body] = [titleText(dependencies.redactStored(repair).title, 200), await bodyOf(repair)];
    const draft = { repairId: repair.id, project, title, body, isUrgent: repair.severity === "critical" };
    const filed = await (await load()).file(draft, delivery);
    const id = `${name}/${project}`;
    const polled = (await records.get(POLLED, id)) ?? { id, at: delivery.createdAt };
    return [put(ISSUE, { repairId: repair.id, tracker: name, project, ...filed }), put(POLLED, polled)];
  }

  async function update(repair: Repair, issue: Issue, delivery: Delivery): Promise<RecordChange[]> {
    const tracker = await load();
    if (!delivery.note) {
      await tracker.rewrite?.(issue, await bodyOf(repair));
      return [];
    }
    const { text, url } = dependencies.redactStored(delivery.note);
    const comment = url ? `${prose(text)} <${new URL(url).href}>` : prose(text);
    if (delivery.reason !== "reopened" && delivery.reason !== "restored") {
      await tracker.comment(issue, comment, delivery);
      return [];
    }
    // Someone may have declined it, or fixed it anew, since the last poll. Only a person overrules a decline.
    const current = await tracker.stateOf(issue);
    const isSuperseded =
      (current.state === "declined" && delivery.reason === "reopened") ||
      (current.state === "closed" && (current.closedAt ?? 0) > delivery.createdAt);
    if (isSuperseded) return [put(ISSUE, { ...issue, ...current })];
    if (current.state !== "open") await tracker.reopen(issue);
    await tracker.comment(issue, comment, delivery);
    return [put(ISSUE, { ...issue, state: "open", closedAt: null })];
  }

  async function pollProject(project: string, issues: readonly Issue[], now: number): Promise<void> {
    const id = `${name}/${project}`;
    const since = ((await records.get(POLLED, id))?.at ?? now) - POLL_OVERLAP_MS;
    const states = await (await load()).changed(project, issues, since);
    const changed = issues
      .map((issue) => ({ ...issue, ...states.get(issue.ref) }))
      .filter((issue, index) => !isDeepStrictEqual(issue, issues[index]));
    await records.saveAll([...changed.map((issue) => put(ISSUE, issue)), put(POLLED, { id, at: now })]);
  }

  let last = { polledAt: Number.NEGATIVE_INFINITY, requestedAt: 0 };
  return {
    name,
    // GitHub asks for a second between writes.
    spacingMs: 1000,
    async send(delivery) {
      const repair = await records.get(REPAIR, delivery.subject);
      const issue = await records.get(ISSUE, delivery.subject);
      if (!repair) throw new RefusedError("the repair is no longer stored");
      if (delivery.reason === "filed") {
        const isRedundant = issue || repair.state === "declined" || repair.filing?.tracker !== name;
        return isRedundant ? [] : file(repair, delivery);
      }
      if (issue?.tracker !== name) throw new RefusedError("the issue was never filed");
      return update(repair, issue, delivery).catch((failure: unknown) => {
        if (!(failure instanceof IssueGoneError)) throw failure;
        return [put(ISSUE, { ...issue, state: "declined" })];
      });
    },
    async poll(now) {
      const requestedAt = config.repair[name].webhookSecret ? ((await records.get(POLL_REQUEST, name))?.at ?? 0) : 0;
      if (requestedAt === last.requestedAt && Math.abs(now - last.polledAt) < POLL_EVERY_MS) return;
      last = { polledAt: now, requestedAt };
      const issues = await records.list(ISSUE, { where: { tracker: name } });
      const named = projectsOf(config);
      // One project that cannot be read must not hide the others. One that has left the settings may be gone for good.
      const failures: unknown[] = [];
      for (const project of new Set(issues.map((issue) => issue.project))) {
        const own = issues.filter((issue) => issue.project === project);
        await pollProject(project, own, now).catch((failure: unknown) => {
          if (named.some((one) => one.project === project)) failures.push(failure);
        });
      }
      if (failures.length > 0) throw failures[0];
    },
  };
}
