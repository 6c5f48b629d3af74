import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Delivery } from "../../model/delivery.ts";
import type { RecordKind } from "../../model/record-kind.ts";
import { ISSUE, type Issue, REPAIR, type Repair, type TrackerName } from "../../model/repair.ts";

import type { Sender } from "../../outbox/outbox.ts";
import { RateLimitError, RefusedError } from "../../outbox/send-errors.ts";
import { MINUTE_MS } from "../../shared/time.ts";
import { put, type RecordChange } from "../../store/records.ts";
import { buildBrief } from "../brief/brief.ts";
import { prose, titleText } from "../brief/escape.ts";
import { briefMarkdown } from "../brief/markdown.ts";
import type { RepairDependencies } from "../dependencies.ts";
import { afterLookup, issuesToLookUp, POLL_EVERY_MS } from "./follow-issue.ts";
import type { Tracker } from "./tracker.ts";
import { loadTracker, projectsOf } from "./trackers.ts";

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

  const lookedUpAt = new Map<string, number>();

  /** A project is polled from the moment that it holds an issue of ours. */
  async function watch(project: string, since: number): Promise<RecordChange[]> {
    const id = `${name}/${project}`;
    return (await records.get(POLLED, id)) ? [] : [put(POLLED, { id, at: since })];
  }

  async function changesFrom(before: Issue, after: Issue, now: number): Promise<RecordChange[]> {
    if (isDeepStrictEqual(before, after)) return [];
    return [put(ISSUE, after), ...(await watch(after.project, now))];
  }

  /** Saves where and how the issue is now, which holds whatever becomes of the write that may follow. */
  async function lookUp(known: Issue, now: number): Promise<Issue> {
    lookedUpAt.set(known.repairId, now);
    const issue = afterLookup(known, await (await load()).lookUp(known));
    await records.saveAll(await changesFrom(known, issue, now));
    return issue;
  }

  async function file(repair: Repair, delivery: Delivery, now: number): Promise<RecordChange[]> {
    // The settings are read again, since correcting a mistyped repository is how a blocked issue gets filed.
    const [place] = projectsOf(config, repair);
    const project = (place?.tracker === name ? place : repair.filing)?.project ?? "";
    const [title, body] = [titleText(dependencies.redactStored(repair).title, 200), await bodyOf(repair)];
    const draft = { repairId: repair.id, project, title, body, isUrgent: repair.severity === "critical" };
    const filed = await (await load()).file(draft, delivery);
    lookedUpAt.set(repair.id, now);
    return [
      put(ISSUE, { repairId: repair.id, tracker: name, ...filed }),
      ...(await watch(filed.project, delivery.createdAt)),
    ];
  }

  async function update(repair: Repair, issue: Issue, delivery: Delivery): Promise<RecordChange[]> {
    const tracker = await load();
    const isReopening = delivery.reason === "reopened" || delivery.reason === "restored";
    if (issue.absence === "hidden") {
      throw new RefusedError(`${issue.key} can no longer be read. Give toolnines access to where it went, and retry.`);
    }
    if (issue.absence) return isReopening ? [put(ISSUE, { ...issue, state: "declined" })] : [];
    if (!delivery.note) {
      await tracker.rewrite?.(issue, await bodyOf(repair));
      return [];
    }
    const { text, url } = dependencies.redactStored(delivery.note);
    const comment = url ? `${prose(text)} <${new URL(url).href}>` : prose(text);
    if (isReopening) {
      // Someone may have declined it, or fixed it anew, since the last poll. Only a person overrules a decline.
      const isSuperseded =
        (issue.state === "declined" && delivery.reason === "reopened") ||
        (issue.state === "closed" && (issue.closedAt ?? 0) > delivery.createdAt);
      if (isSuperseded) return [];
      if (issue.state !== "open") await tracker.reopen(issue);
    }
    await tracker.comment(issue, comment, delivery);
    return isReopening ? [put(ISSUE, { ...issue, state: "open", closedAt: null })] : [];
  }

  /** Gives the issues as they now are. */
  async function pollProject(project: string, issues: readonly Issue[], now: number): Promise<Issue[]> {
    const id = `${name}/${project}`;
    const since = ((await records.get(POLLED, id))?.at ?? now) - POLL_OVERLAP_MS;
    const lookups = await (await load()).changed(project, issues, since);
    const changes = [put(POLLED, { id, at: now })];
    const current: Issue[] = [];
    for (const known of issues) {
      const lookup = lookups.get(known.ref);
      const issue = lookup ? afterLookup(known, lookup) : known;
      if (lookup) lookedUpAt.set(known.repairId, now);
      changes.push(...(await changesFrom(known, issue, now)));
      current.push(issue);
    }
    await records.saveAll(changes);
    return current;
  }

  async function pollAll(now: number): Promise<void> {
    const issues = await records.list(ISSUE, { where: { tracker: name } });
    // A project that has left the settings may be gone for good, but one that an open issue has moved to is needed.
    const needed = [...projectsOf(config), ...issues.filter(({ filedUrl, state }) => filedUrl && state === "open")];
    // One project that cannot be read must not hide the others.
    const failures: unknown[] = [];
    const noteFailure = (project: string) => (failure: unknown) => {
      if (failure instanceof RateLimitError) throw failure;
      if (needed.some((one) => one.project === project)) failures.push(failure);
      return [];
    };
    const readable: Issue[] = [];
    for (const project of new Set(issues.map((issue) => issue.project))) {
      const own = issues.filter((issue) => issue.project === project);
      readable.push(...(await pollProject(project, own, now).catch(noteFailure(project))));
    }
    for (const issue of issuesToLookUp(readable, lookedUpAt, now))
      await lookUp(issue, now).catch(noteFailure(issue.project));
    if (failures.length > 0) throw failures[0];
  }

  let last = { polledAt: Number.NEGATIVE_INFINITY, requestedAt: 0 };
  return {
    name,
    // GitHub asks for a second between writes.
    spacingMs: 1000,
    async send(delivery, now) {
      const repair = await records.get(REPAIR, delivery.subject);
      const issue = await records.get(ISSUE, delivery.subject);
      if (!repair) throw new RefusedError("the repair is no longer stored");
      if (delivery.reason === "filed") {
        const isRedundant = issue || repair.state === "declined" || repair.filing?.tracker !== name;
        return isRedundant ? [] : file(repair, delivery, now);
      }
      if (issue?.tracker !== name) throw new RefusedError("the issue was never filed");
      return update(repair, await lookUp(issue, now), delivery);
    },
    async poll(now) {
      const requestedAt = config.repair[name].webhookSecret ? ((await records.get(POLL_REQUEST, name))?.at ?? 0) : 0;
      if (requestedAt === last.requestedAt && Math.abs(now - last.polledAt) < POLL_EVERY_MS) return;
      last = { polledAt: now, requestedAt };
      await pollAll(now);
    },
  };
}
