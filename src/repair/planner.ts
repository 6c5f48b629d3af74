import { isDeepStrictEqual } from "node:util";
import { ALERT } from "../model/alert.ts";
import type { Destination } from "../notify/destination.ts";
import { DELIVERY, type Delivery, newDelivery } from "../notify/outbox/delivery.ts";
import type { Route } from "../notify/route-schema.ts";
import { THREAD } from "../notify/thread.ts";
import type { Runtime } from "../service/runtime.ts";
import { put, remove } from "../store/records.ts";
import { takeAlerts } from "./from-alerts.ts";
import { afterAgentRun, afterAlert, afterIssue, afterRequest } from "./lifecycle.ts";
import { isBriefStale, issueComments, threadNews, threadReplies } from "./news.ts";
import { orderAgents, orderIssues } from "./orders.ts";
import { AGENT_RUN, ISSUE, type Issue, REPAIR, REPAIR_REQUEST, type Repair, type RepairRequest } from "./records.ts";
import { review, reviewEveryMs } from "./review.ts";

/** Keeps a start with many repairs from holding up the issue for a new one. */
const REVIEWS_PER_RUN = 10;

/** The one writer of repairs. A run saves what it decides together with the deliveries that follow from it. */
export class RepairPlanner {
  readonly #runtime: Runtime;
  readonly #routes: readonly Route[];
  readonly #destinations: readonly Destination[];
  readonly #reviewedAt = new Map<string, number>();

  constructor(runtime: Runtime, routes: readonly Route[], destinations: readonly Destination[]) {
    this.#runtime = runtime;
    this.#routes = routes;
    this.#destinations = destinations;
  }

  async run(now: number): Promise<void> {
    const {
      config,
      store: { records },
    } = this.#runtime;
    const requests = (await records.list(REPAIR_REQUEST)).reverse();
    const stored = new Map((await records.list(REPAIR)).map((repair) => [repair.id, repair]));
    const issues = new Map((await records.list(ISSUE)).map((issue) => [issue.repairId, issue]));
    const repairs = new Map(stored);
    const update = (id: string, change: (repair: Repair) => Repair): void => {
      const repair = repairs.get(id);
      if (repair) repairs.set(id, change(repair));
    };

    const deliveries = await this.#takeRequests(requests, repairs, issues, now);
    await takeAlerts(this.#runtime, repairs, now);
    for (const run of await records.list(AGENT_RUN)) update(run.repairId, (repair) => afterAgentRun(repair, run, now));
    for (const issue of issues.values()) update(issue.repairId, (repair) => afterIssue(repair, issue, now));
    await this.#review(repairs, stored, now);
    for (const order of [orderIssues, orderAgents]) {
      for (const { repair, delivery } of order({
        repairs: [...repairs.values()],
        issues,
        routes: this.#routes,
        settings: config.repair,
        now,
      })) {
        repairs.set(repair.id, repair);
        if (delivery) deliveries.push(delivery);
      }
    }
    deliveries.push(...(await this.#tell(repairs, stored, now)));

    const changed = [...repairs.values()].filter((repair) => !isDeepStrictEqual(repair, stored.get(repair.id)));
    await records.saveAll([
      ...changed.map((repair) => put(REPAIR, repair)),
      ...deliveries.map((delivery) => put(DELIVERY, delivery)),
      ...requests.map((request) => remove(REPAIR_REQUEST, REPAIR_REQUEST.id(request))),
    ]);
  }

  async #takeRequests(
    requests: readonly RepairRequest[],
    repairs: Map<string, Repair>,
    issues: ReadonlyMap<string, Issue>,
    now: number,
  ): Promise<Delivery[]> {
    const { records } = this.#runtime.store;
    const deliveries: Delivery[] = [];
    for (const request of requests) {
      let repair = afterRequest(repairs.get(request.problem.id), request, now);
      const alert = request.alertId && (await records.get(ALERT, request.alertId));
      if (alert) repair = afterAlert(repair, alert, now);
      repairs.set(repair.id, repair);
      // Asking again is the way to retry an issue that the tracker refused.
      if (request.origin === "request" && repair.filing && !issues.has(repair.id)) {
        deliveries.push(
          newDelivery(
            { destination: repair.filing.tracker, subject: repair.id, sequence: request.at, reason: "filed" },
            now,
          ),
        );
      }
    }
    return deliveries;
  }

  async #review(repairs: Map<string, Repair>, stored: ReadonlyMap<string, Repair>, now: number): Promise<void> {
    const hasMoved = ({ id, state, alertIds }: Repair): boolean =>
      state !== stored.get(id)?.state || alertIds.at(-1) !== stored.get(id)?.alertIds.at(-1);
    const lastReview = ({ id }: Repair): number => this.#reviewedAt.get(id) ?? 0;
    const watched = [...repairs.values()].filter(({ state }) => state !== "declined");
    const due = watched
      .filter((repair) => !hasMoved(repair) && Math.abs(now - lastReview(repair)) >= reviewEveryMs(repair, now))
      .sort((a, b) => lastReview(a) - lastReview(b));
    for (const repair of [...watched.filter(hasMoved), ...due.slice(0, REVIEWS_PER_RUN)]) {
      this.#reviewedAt.set(repair.id, now);
      // One repair whose traffic cannot be read must not stop the rest.
      await review(this.#runtime, repair, now).then(
        (reviewed) => repairs.set(repair.id, reviewed),
        (error: unknown) =>
          this.#runtime.log.error({ repair: repair.id, err: error }, "a repair could not be reviewed"),
      );
    }
  }

  async #tell(repairs: Map<string, Repair>, stored: ReadonlyMap<string, Repair>, now: number): Promise<Delivery[]> {
    const { config, store } = this.#runtime;
    const deliveries: Delivery[] = [];
    for (const repair of repairs.values()) {
      const before = stored.get(repair.id);
      const news = threadNews(repair, before?.newsCount ?? 0);
      const threads = news.length > 0 ? await store.records.list(THREAD) : [];
      deliveries.push(...threadReplies(repair, news, threads, this.#destinations, now));
      if (config.repair.dryRun || !before?.filing) continue;
      deliveries.push(...issueComments(repair, before.newsCount, now));
      if (!isBriefStale(repair, before, now)) continue;
      const order = {
        destination: before.filing.tracker,
        subject: repair.id,
        sequence: repair.rewrittenAt,
        reason: "refresh",
      };
      deliveries.push(newDelivery({ ...order, isMinor: true }, now));
      repairs.set(repair.id, { ...repair, rewrittenAt: now });
    }
    return deliveries;
  }
}
