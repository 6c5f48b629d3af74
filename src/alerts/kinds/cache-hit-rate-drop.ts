import { median, medianAbsoluteDeviation } from "simple-statistics";
import type { CommonSettings } from "../../detect/settings.ts";
import { CACHE_CAUSES } from "../../model/reasoning.ts";
import { counted, formatCount, formatPercent } from "../../shared/format.ts";
import { sumOf } from "../../shared/group-by.ts";
import { entryOf } from "../../shared/maps.ts";
import { DAY_MS, floorTo, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import { type CacheHealth, listCacheHealth } from "../../store/cache.ts";
import type { Period } from "../../store/model-call-trends.ts";
import type { AlertKind } from "../kind.ts";
import { type Candidate, queryModelCalls } from "../model-call-detector.ts";
import { sinceText, summaryText } from "../wording.ts";

const PERIOD_MS = 15 * MINUTE_MS;
/** The window is the last hour, and reaches back up to a day to hold this many calls. */
const MIN_CALLS = 100;
const MIN_SESSIONS = 5;
const MIN_BASELINE_HOURS = 3;
/** The rate must lie this many of the hours' standard deviations below the usual, which normal hours all but never do. */
const DEVIATIONS = 4;
/** Turns a median absolute deviation into a standard deviation. */
const MAD_TO_DEVIATION = 1.4826;
/** The fall must be this many times the distance to the end of the rate's 95% interval: about 3.3 standard errors. */
const MARGINS = 1.7;

/** A fall in the share of a model's input tokens that are read from the prompt cache. */
export const cacheHitRateDrop: AlertKind<CommonSettings, CacheHealth> = {
  name: "cache_hit_rate_drop",
  severity: "warning",
  measure: "cache",
  detector: {
    everyMs: PERIOD_MS,
    readsAhead: true,
    start: (dependencies) =>
      queryModelCalls(dependencies, {
        check: "cache",
        periodMs: PERIOD_MS,
        lookBackMs: 8 * DAY_MS,
        screen: (periods, now) => fallInHitRate(periods, now, dependencies.config.reasoning.cacheAlertFall),
        async confirm(db, filter, { usual = 0 }) {
          const [health] = await listCacheHealth(db, { ...filter, acrossVersions: true });
          return health && isCacheBroken(health, usual) ? health : undefined;
        },
      }),
  },
  selectCalls: ({ model }) => ({ model, failed: { check: "cache" } }),
  describe(facts) {
    const { model, usual, since, details } = facts.problem;
    const { hitRate, causes, expectedHits: calls, sessions, lostTokens } = details;
    const failures = sumOf(causes, (cause) => cause.calls);
    const counts =
      `${formatCount(failures)} of ${counted(calls, "call")} in ${counted(sessions, "session")} ` +
      `missed ${sinceText({ ...facts, from: since })}, and lost ${counted(lostTokens, "token")}.`;
    const [leading] = causes;
    return {
      title: `The prompt cache hit rate fell on ${model}: ${formatPercent(hitRate.rate ?? 0)}, usually ${formatPercent(usual)}`,
      summary: summaryText(facts, leading ? `${counts} The main cause: ${CACHE_CAUSES[leading.cause]}.` : counts),
      evidence: { failures, calls, sessions, baselineRate: null },
    };
  },
  recoveredText: "It is no longer seen.",
};

function isCacheBroken(
  { hitRate, causes, sessions, lostTokens, inputTokens }: CacheHealth,
  usualRate: number,
): boolean {
  const rate = hitRate.rate ?? 0;
  // One long session that misses can move a model's totals by itself.
  const isBeyondChance = sessions >= MIN_SESSIONS && usualRate - rate >= MARGINS * (hitRate.high - rate);
  // Shorter sessions lower the rate too, and break nothing.
  return isBeyondChance && causes.length > 0 && lostTokens >= ((usualRate - rate) * inputTokens) / 2;
}

const total = (periods: readonly Period[], field: keyof Period): number => sumOf(periods, (period) => period[field]);
const hitRateOf = (periods: readonly Period[]): number =>
  total(periods, "cachedInputTokens") / total(periods, "inputTokens");

/** Compares the latest calls with the week's median hour, which a fall does not move until it has filled half of them. */
export function fallInHitRate(all: readonly Period[], now: number, minFall: number): Candidate | undefined {
  const periods = all.filter(({ inputTokens }) => inputTokens > 0);
  let calls = 0;
  const lastBefore = periods.findLastIndex((period) => {
    const isEnough = period.start < now - HOUR_MS && (calls >= MIN_CALLS || period.start < now - DAY_MS);
    calls += period.calls;
    return isEnough;
  });
  const recent = periods.slice(lastBefore + 1);
  // First requests have nothing to hit, so a rush of new sessions is no fault.
  if (!recent[0] || total(recent, "failures") === 0) return undefined;

  const hours = new Map<number, Period[]>();
  for (const period of periods.slice(0, lastBefore + 1))
    entryOf(hours, floorTo(period.start, HOUR_MS), () => []).push(period);
  if (hours.size < MIN_BASELINE_HOURS) return undefined;
  const rates = [...hours.values()].map(hitRateOf);
  const usualRate = median(rates);
  const needed = Math.max(minFall, DEVIATIONS * MAD_TO_DEVIATION * medianAbsoluteDeviation(rates));
  if (usualRate - hitRateOf(recent) < needed) return undefined;

  // The fall began where the shortfall from there on is greatest.
  const midpoint = (usualRate + hitRateOf(recent)) / 2;
  let [shortfall, greatest, onset] = [0, 0, periods.length - 1];
  for (const [index, { inputTokens, cachedInputTokens }] of [...periods.entries()].reverse()) {
    shortfall += midpoint * inputTokens - cachedInputTokens;
    if (shortfall > greatest) [greatest, onset] = [shortfall, index];
  }
  const fallen = periods.slice(onset);
  return { since: (fallen[0] ?? recent[0]).start, until: now, usual: usualRate, periods: fallen };
}
