import { z } from "zod";
import { rateCardsFor } from "../insights/spend/prices.ts";
import type { RecordKind } from "../model/record-kind.ts";
import type { Job } from "../shared/job.ts";
import { ALL_TIME, DAY_MS, MINUTE_MS } from "../shared/time.ts";
import { cardsAsJson } from "../store/insights/priced-calls.ts";
import { put } from "../store/records.ts";
import type { MetricDependencies } from "./dependencies.ts";

const schema = z.object({ json: z.string() });

/** Prices are worked out in this program, and the spend view, which runs without it, reads them from here. */
const RATE_CARDS: RecordKind<z.infer<typeof schema>> = { name: "rate_cards", schema, id: () => "all" };

export function rateCardJobs(dependencies: MetricDependencies): Job[] {
  const { store, config } = dependencies;
  // Nothing outside this process can read the embedded store's views.
  if (store.db.isEmbedded) return [];
  const run = async (now: number): Promise<void> => {
    const range = { from: now - (config.retention.rawDays + 1) * DAY_MS, to: ALL_TIME.to };
    await store.records.save(put(RATE_CARDS, { json: cardsAsJson(await rateCardsFor(dependencies, range)) }));
  };
  return [{ name: "rate-cards", everyMs: 30 * MINUTE_MS, run }];
}
