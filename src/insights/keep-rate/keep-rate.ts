import type { Identifiers } from "../../intake/identifiers.ts";
import type { DueChanges, KeepRateRow, OpenChange } from "../../model/keep-rate.ts";
import { clusteredShare } from "../../shared/estimate.ts";
import { SECOND_MS } from "../../shared/time.ts";
import type { Page } from "../../store/filter.ts";
import { keepTotals, listDueChanges, listRepositories } from "../../store/insights/code-changes.ts";
import type { InsightFilter } from "../../store/insights/scope.ts";
import type { InsightSource } from "../insight-source.ts";

/** Of the changes made in the range: all models together first, and then each. */
export async function readKeepRate(source: InsightSource, filter: InsightFilter): Promise<KeepRateRow[]> {
  const totals = await keepTotals(source.store.db, filter, source.config.keepRate.intervals, source.clock());
  return totals.map(({ agent, seconds, moments, ...changes }) => ({
    model: agent || null,
    afterSeconds: seconds,
    keepRate: clusteredShare(moments),
    keptLines: moments.y,
    ...changes,
  }));
}

export interface DueQuery extends Pick<InsightFilter, "service" | "environment"> {
  repository: string;
  userId?: string | undefined;
}

export function dueChanges(
  { store, config, clock, identifiers }: InsightSource & { identifiers: Identifiers },
  { userId, ...query }: DueQuery,
  page: Page,
): Promise<OpenChange[]> {
  const userHash = userId && identifiers.user(userId);
  return listDueChanges(store.db, { ...query, userHash, intervals: config.keepRate.intervals, now: clock() }, page);
}

export function knownRepositories({ store, config, clock }: InsightSource): Promise<DueChanges["repositories"]> {
  return listRepositories(store.db, clock() - Math.min(...config.keepRate.intervals) * SECOND_MS);
}
