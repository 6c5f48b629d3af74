import {
  type BreakFilter,
  type CacheBreak,
  type CacheHealth,
  listCacheBreaks,
  listCacheHealth,
} from "../../store/cache.ts";
import type { Page } from "../../store/filter.ts";
import type { CallFilter } from "../../store/model-call-sql.ts";
import type { InsightSource } from "../insight-source.ts";
import { pricesFor } from "./prices.ts";

export async function readCacheHealth(source: InsightSource, filter: CallFilter, page?: Page): Promise<CacheHealth[]> {
  return listCacheHealth(source.store.db, filter, page, await pricesFor(source, filter));
}

/** One session's breaks are asked for over all time, so prices are looked up only for the span of those found. */
export async function readCacheBreaks(source: InsightSource, filter: BreakFilter, page: Page): Promise<CacheBreak[]> {
  const breaks = await listCacheBreaks(source.store.db, filter, page);
  const [newest, oldest] = [breaks[0], breaks.at(-1)];
  if (!newest || !oldest) return breaks;
  const from = Date.parse(oldest.time);
  const prices = await pricesFor(source, { ...filter, from, to: Date.parse(newest.time) + 1 });
  return prices.cards.length > 0 ? listCacheBreaks(source.store.db, { ...filter, from }, page, prices) : breaks;
}
