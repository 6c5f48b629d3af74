import { isDeepStrictEqual } from "node:util";
import { currentGroupId } from "../classify/group-links.ts";
import { loadMerges } from "../groups/link-groups.ts";
import { ALERT } from "../model/alert.ts";
import { DELIVERY, type Delivery, newDelivery, triedAgain } from "../model/delivery.ts";
import { AGENT_RUN, ISSUE, REPAIR, REPAIR_REQUEST, type Repair } from "../model/repair.ts";
import { setAsideOf } from "../model/repair-group.ts";
import { afterAgentRun, afterAlert, afterIssue, afterRequest } from "../model/repair-lifecycle.ts";
import { SILENCE } from "../model/silence.ts";
import { ceilTo, HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import { DECISIONS, type StoredMerge } from "../store/groups-state.ts";
import { endOfEvents } from "../store/latest-event.ts";
import { changeStamp, EVENT_SOURCES } from "../store/record-changes.ts";
import { put, remove } from "../store/records.ts";
import { listLaunches } from "./agents/launches.ts";
import type { Announcer, RepairDependencies } from "./dependencies.ts";
import { agentsToLaunch, issuesToFile } from "./dispatch.ts";
import { followGroup, listChangedGroups } from "./follow-group.ts";
import { takeAlerts } from "./from-alerts.ts";
import { takeSchemaChanges } from "./from-schema-changes.ts";
import { withOriginalNoted } from "./other-forms.ts";
import { repairOfJumpedGroup } from "./problems.ts";
import { mayHaveAged, review, reviewEveryMs } from "./review.ts";
import { listUndelivered } from "./undelivered.ts";
import { isBriefStale, issueComments, threadUpdates } from "./updates.ts";

/** Keeps a start with many repairs from holding up the issue for a new one. */
const REVIEWS_PER_RUN = 10;
const SCHEMAS_EVERY_MS = 5 * MINUTE_MS;
/** On a server, a group's totals follow a change of its class within about this long. */
const SETTLING_MS = MINUTE_MS;

/** When the traffic was read, and its stamp then. It has none while events lie ahead of the clock. */
interface Reading {
  at: number;
  traffic: string | undefined;
}

type RepairsById = Map<string, Repair>;
type Merges = ReadonlyMap<string, StoredMerge>;

/** The one writer of repairs. A run saves what it decides together with the deliveries that follow from it. */
export function repairPlanner(dependencies: RepairDependencies, announcer: Announcer): (now: number) => Promise<void> {
  const { config, log } = dependencies;
  const { db, records } = dependencies.store;
  const reviews = new Map<string, Reading>();
  let schemasRead: Reading = { at: 0, traffic: undefined };
  let followedAt = 0;

  async function readingAt(now: number): Promise<Reading> {
    const traffic = await changeStamp(db, [...EVENT_SOURCES, "tool_minutes", "tool_hours", DECISIONS]);
    const end = Math.max(await endOfEvents(db, "tool_calls"), await endOfEvents(db, "model_call_checks"));
    return { at: now, traffic: ceilTo(end, MINUTE_MS) <= now ? traffic : undefined };
  }
  const isSameTraffic = (earlier: Reading | undefined, later: Reading): boolean =>
    later.traffic !== undefined && later.traffic === earlier?.traffic;

  /** Takes up what was done to groups since the last run, which does not wait for a repair's next review. */
  async function followChanges(repairs: RepairsById, merges: Merges, now: number): Promise<void> {
    const changedIds = await listChangedGroups(records, merges, followedAt - SETTLING_MS);
    for (const repair of repairs.values()) {
      const isMergeNews = merges.has(repair.id) !== (repair.setAside?.reason === "merged");
      if (isMergeNews || changedIds.has(repair.id))
        repairs.set(repair.id, await followGroup(dependencies, repair, merges, now));
    }
    followedAt = now;
  }

  async function reviewDue(repairs: RepairsById, stored: RepairsById, merges: Merges, reading: Reading): Promise<void> {
    const now = reading.at;
    // A new problem of a tool may be its closed one in another form, which has to be known before an issue is filed.
    const newTools = new Set([...repairs.values()].filter(({ id }) => !stored.has(id)).map(({ tool }) => tool));
    const hasChanged = ({ id, state, alertIds, tool, schemaChanges }: Repair): boolean =>
      state !== stored.get(id)?.state ||
      alertIds.at(-1) !== stored.get(id)?.alertIds.at(-1) ||
      schemaChanges.length !== stored.get(id)?.schemaChanges.length ||
      (state === "verifying" && newTools.has(tool));
    const lastReview = ({ id }: Repair): number => reviews.get(id)?.at ?? 0;
    const mayDiffer = (repair: Repair): boolean =>
      !isSameTraffic(reviews.get(repair.id), reading) ||
      mayHaveAged(repair, config.repair.verification, lastReview(repair), now);
    const watched = [...repairs.values()].filter(
      (repair) => repair.state !== "declined" || setAsideOf(repair)?.reason === "reclassified",
    );
    const due = watched
      .filter((repair) => !hasChanged(repair) && Math.abs(now - lastReview(repair)) >= reviewEveryMs(repair, now))
      .filter(mayDiffer)
      .sort((a, b) => lastReview(a) - lastReview(b));
    for (const repair of [...watched.filter(hasChanged), ...due.slice(0, REVIEWS_PER_RUN)]) {
      reviews.set(repair.id, { at: now, traffic: undefined });
      // One repair whose traffic cannot be read must not stop the rest.
      await followGroup(dependencies, repair, merges, now)
        .then((current) => review(dependencies, current, now))
        .then(
          (reviewed) => {
            repairs.set(repair.id, reviewed);
            reviews.set(repair.id, reading);
          },
          (error: unknown) => log.error({ repair: repair.id, err: error }, "a repair could not be reviewed"),
        );
    }
  }

  async function announce(repairs: RepairsById, stored: RepairsById, now: number): Promise<Delivery[]> {
    const deliveries: Delivery[] = [];
    for (const repair of repairs.values()) {
      const before = stored.get(repair.id);
      const updates = threadUpdates(repair, before);
      if (updates.length > 0) deliveries.push(...(await announcer.repairUpdates(repair, updates, now)));
      if (config.repair.dryRun || !before?.filing) continue;
      deliveries.push(...issueComments(repair, before, now));
      if (!isBriefStale(repair, before, now)) continue;
      const rewrite = { destination: before.filing.tracker, subject: repair.id, sequence: repair.rewrittenAt };
      deliveries.push(newDelivery({ ...rewrite, reason: "refresh", isMinor: true }, now));
      repairs.set(repair.id, { ...repair, rewrittenAt: now });
    }
    return deliveries;
  }

  return async (now) => {
    const requests = (await records.list(REPAIR_REQUEST)).reverse();
    const stored = new Map((await records.list(REPAIR)).map((repair) => [repair.id, repair]));
    const issues = new Map((await records.list(ISSUE)).map((issue) => [issue.repairId, issue]));
    const merges = await loadMerges(records);
    const repairs = new Map(stored);
    const deliveries: Delivery[] = [];
    const update = (id: string, change: (repair: Repair) => Repair): void => {
      const repair = repairs.get(id);
      if (repair) repairs.set(id, change(repair));
    };

    // First, or the sweep would file each group that a change made jump.
    const isSweep = requests.some(({ origin }) => origin === "sweep");
    const reading = await readingAt(now);
    const isQuiet =
      isSameTraffic(schemasRead, reading) && (await records.list(SILENCE, { from: schemasRead.at })).length === 0;
    const schemasEveryMs = isQuiet ? HOUR_MS : SCHEMAS_EVERY_MS;
    if (config.repair.schemaChanges && (isSweep || Math.abs(now - schemasRead.at) >= schemasEveryMs)) {
      schemasRead = reading;
      await takeSchemaChanges(dependencies, repairs, now).catch((error: unknown) =>
        log.error({ err: error }, "changes of schema could not be looked for"),
      );
    }
    await followChanges(repairs, merges, now);
    for (const request of requests) {
      const { id } = request.problem;
      // Its group was merged while it waited.
      if (
        request.action === "open" &&
        !repairs.has(id) &&
        currentGroupId(merges, id) !== id &&
        request.origin !== "request"
      )
        continue;
      const repair = afterRequest(repairs.get(id) ?? repairOfJumpedGroup([...repairs.values()], id), request, now);
      const alert = request.alertId && (await records.get(ALERT, request.alertId));
      repairs.set(repair.id, alert ? afterAlert(repair, alert, now) : repair);
      if (request.action === "retry") {
        const undelivered = await listUndelivered(records, [repair], issues);
        deliveries.push(...undelivered.map((delivery) => triedAgain(delivery, now)));
        continue;
      }
      if (request.origin !== "request" || !repair.filing || issues.has(repair.id)) continue;
      // Asking again is the way to retry an issue that the tracker refused.
      const retry = { destination: repair.filing.tracker, subject: repair.id, sequence: request.at, reason: "filed" };
      deliveries.push(newDelivery(retry, now));
    }
    await takeAlerts(dependencies, repairs, merges, now);
    for (const run of await records.list(AGENT_RUN)) update(run.repairId, (repair) => afterAgentRun(repair, run, now));
    for (const issue of issues.values()) update(issue.repairId, (repair) => afterIssue(repair, issue, now));
    await reviewDue(repairs, stored, merges, reading);
    const originals = [...repairs.values()].filter(({ otherGroupIds }) => otherGroupIds.length > 0);
    for (const id of originals.flatMap(({ otherGroupIds }) => otherGroupIds))
      update(id, (repair) => withOriginalNoted(repair, originals, now));
    const launches = await listLaunches(records, [...repairs.values()]);
    for (const dispatch of [issuesToFile, agentsToLaunch]) {
      for (const { repair, delivery } of dispatch({ repairs: [...repairs.values()], issues, launches, config, now })) {
        repairs.set(repair.id, repair);
        if (delivery) deliveries.push(delivery);
      }
    }
    deliveries.push(...(await announce(repairs, stored, now)));

    const changed = [...repairs.values()].filter((repair) => !isDeepStrictEqual(repair, stored.get(repair.id)));
    await records.saveAll([
      ...changed.map((repair) => put(REPAIR, repair)),
      ...deliveries.map((delivery) => put(DELIVERY, delivery)),
      ...requests.map((request) => remove(REPAIR_REQUEST, REPAIR_REQUEST.id(request))),
    ]);
  };
}
