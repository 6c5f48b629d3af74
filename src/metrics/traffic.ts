import { Gauge } from "prom-client";
import { rateCardsFor } from "../insights/spend/prices.ts";
import { ALERT, type Alert } from "../model/alert.ts";
import { UnavailableError } from "../shared/errors.ts";
import { DAY_MS, HOUR_MS, SECOND_MS } from "../shared/time.ts";
import { checkArrivals, modelArrivals, toolArrivals } from "../store/arrivals.ts";
import { cardsAsJson } from "../store/insights/priced-calls.ts";
import type { MetricDependencies } from "./dependencies.ts";
import { DURATION_BUCKETS_MS } from "./duration-histogram.ts";
import { TrafficCounters } from "./traffic-counters.ts";

/** An event is counted once it has had time to get its late model, which takes 30 s at most, and its checks. */
const SETTLING_MS = 45 * SECOND_MS;
/** After a longer gap in scrapes, older traffic would only show as a spike at the wrong time. */
const MAX_CATCH_UP_MS = HOUR_MS;

/**
 * The harnesses' traffic in /metrics. It is counted from the store, so a resent event counts once, and by the active
 * evaluator alone. A scrape starts the count for the next one, so it never waits for the store.
 */
export function exposeTraffic(dependencies: MetricDependencies, isActive: () => boolean): void {
  const { store, metrics, clock, log } = dependencies;
  let openAlerts: Alert[] = [];
  let countedUpTo: number | undefined;
  let isCounting = false;

  // Registered first, so that its `collect` runs before the counters are read.
  new Gauge({
    name: "toolnines_alerts_open",
    help: "Open alerts. The tool or the model is empty when an alert spans them all.",
    labelNames: ["service", "environment", "tool", "model", "kind", "severity"],
    registers: [metrics],
    collect() {
      counters.advance();
      this.reset();
      if (!isActive()) {
        [countedUpTo, openAlerts] = [undefined, []];
        return;
      }
      for (const { service, environment, tool, model, kind, severity } of openAlerts) {
        this.inc({ service, environment, tool: tool ?? "", model: model ?? "", kind, severity });
      }
      if (isCounting) return;
      isCounting = true;
      count()
        .catch((error: unknown) => {
          // A store that is down is reported by its own check.
          const level = error instanceof UnavailableError ? "debug" : "warn";
          log[level]({ err: error }, "traffic was not counted; the next scrape tries again");
        })
        .finally(() => {
          isCounting = false;
        });
    },
  });
  const { maxSeries } = dependencies.config.metrics;
  const counters = new TrafficCounters(metrics, maxSeries);

  async function count(): Promise<void> {
    countedUpTo ??= clock() - SETTLING_MS;
    const to = (await dependencies.completeUpTo()) - SETTLING_MS;
    const range = { from: Math.max(countedUpTo, to - MAX_CATCH_UP_MS), to };
    openAlerts = (await store.records.list(ALERT, { activeOnly: true, limit: maxSeries })).filter(
      (alert) => !alert.backfill,
    );
    if (range.to <= range.from) return;
    const cards = await rateCardsFor(dependencies, { from: range.from - HOUR_MS, to: range.to + DAY_MS });
    const tools = await toolArrivals(store.db, range, DURATION_BUCKETS_MS);
    const models = await modelArrivals(store.db, range, cardsAsJson(cards));
    const checks = await checkArrivals(store.db, range);
    counters.addModels(models);
    counters.addChecks(checks);
    await counters.addTools(tools);
    countedUpTo = to;
  }
}
