import { median, medianAbsoluteDeviation } from "simple-statistics";
import { CACHE_CAUSES } from "../model/reasoning.ts";
import type { Runtime } from "../service/runtime.ts";
import { counted, formatCount, formatPercent } from "../shared/format.ts";
import { entryOf } from "../shared/maps.ts";
import { DAY_MS, floorTo, HOUR_MS, iso, MINUTE_MS } from "../shared/time.ts";
import { listCacheHealth } from "../store/cache.ts";
import type { Period } from "../store/model-call-trends.ts";
import { blame } from "./suspects.ts";
import { type Spell, type TrendDetector, total } from "./trend-source.ts";

export const CACHE_HIT_RATE_DROP = "cache_hit_rate_drop";

/** The window is the last hour, and reaches back up to a day to hold this many calls. */
const LEAST_CALLS = 100;
const LEAST_SESSIONS = 5;
const LEAST_BASELINE_HOURS = 3;
/** The rate must lie this many of the hours' standard deviations below the usual, which normal hours all but never do. */
const DEVIATIONS = 4;
/** Turns a median absolute deviation into a standard deviation. */
const MAD_TO_DEVIATION = 1.4826;
/** The fall must be this many times the distance to the end of the rate's 95% interval: about 3.3 standard errors. */
const MARGINS = 1.7;

export interface Fall extends Spell {
  usualRate: number;
}

const hitRateOf = (periods: readonly Period[]): number =>
  total(periods, "cachedInputTokens") / total(periods, "inputTokens");

/** Compares the latest calls with the week's median hour, which a fall does not move until it has filled half of them. */
export function fallInHitRate(all: readonly Period[], now: number, leastFall: number): Fall | undefined {
  const periods = all.filter(({ inputTokens }) => inputTokens > 0);
  let calls = 0;
  const lastBefore = periods.findLastIndex((period) => {
    const isEnough = period.start < now - HOUR_MS && (calls >= LEAST_CALLS || period.start < now - DAY_MS);
    calls += period.calls;
    return isEnough;
  });
  const recent = periods.slice(lastBefore + 1);
  // First requests have nothing to hit, so a rush of new sessions is no fault.
  if (!recent[0] || total(recent, "failures") === 0) return undefined;

  const hours = new Map<number, Period[]>();
  for (const period of periods.slice(0, lastBefore + 1))
    entryOf(hours, floorTo(period.start, HOUR_MS), () => []).push(period);
  if (hours.size < LEAST_BASELINE_HOURS) return undefined;
  const rates = [...hours.values()].map(hitRateOf);
  const usualRate = median(rates);
  const needed = Math.max(leastFall, DEVIATIONS * MAD_TO_DEVIATION * medianAbsoluteDeviation(rates));
  if (usualRate - hitRateOf(recent) < needed) return undefined;

  // The fall began where the shortfall from there on is greatest.
  const midpoint = (usualRate + hitRateOf(recent)) / 2;
  let [shortfall, greatest, onset] = [0, 0, periods.length - 1];
  for (const [index, { inputTokens, cachedInputTokens }] of [...periods.entries()].reverse()) {
    shortfall += midpoint * inputTokens - cachedInputTokens;
    if (shortfall > greatest) [greatest, onset] = [shortfall, index];
  }
  const fallen = periods.slice(onset);
  return { since: (fallen[0] ?? recent[0]).start, periods: fallen, usualRate };
}

export function cacheFall({ store: { db }, config }: Runtime): TrendDetector<Fall> {
  return {
    kind: CACHE_HIT_RATE_DROP,
    check: "cache",
    everyMs: 15 * MINUTE_MS,
    periodMs: 15 * MINUTE_MS,
    lookBackMs: 8 * DAY_MS,
    screen: (periods, now) => fallInHitRate(periods, now, config.reasoning.cacheAlertFall),
    async describe(filter, { usualRate }) {
      const [health] = await listCacheHealth(db, { ...filter, acrossVersions: true });
      const [leading] = health?.causes ?? [];
      if (!health || !leading || health.sessions < LEAST_SESSIONS) return undefined;
      const rate = health.hitRate.rate ?? 0;
      // One long session that misses can move a model's totals by itself.
      if (usualRate - rate < MARGINS * (health.hitRate.high - rate)) return undefined;
      // Shorter sessions lower the rate too, and break nothing.
      if (health.lostTokens < ((usualRate - rate) * health.inputTokens) / 2) return undefined;

      const { words, ...blamed } = await blame(db, "cache", filter);
      const failures = health.causes.reduce((sum, { calls }) => sum + calls, 0);
      return {
        ...blamed,
        severity: "warning",
        title: `The prompt cache hit rate fell on ${filter.model}: ${formatPercent(rate)}, usually ${formatPercent(usualRate)}`,
        summary: (
          `${formatCount(failures)} of ${counted(health.expectedHits, "call")} in ${counted(health.sessions, "session")} ` +
          `missed since ${iso(filter.from).slice(11, 16)} UTC, and lost ${counted(health.lostTokens, "token")}. ` +
          `The main cause: ${CACHE_CAUSES[leading.cause]}. ${words}`
        ).trim(),
        evidence: { failures, calls: health.expectedHits, sessions: health.sessions, baselineRate: null },
      };
    },
  };
}
