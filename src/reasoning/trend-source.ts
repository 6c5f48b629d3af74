import type { Finding, FindingSource } from "../model/alert.ts";
import type { Runtime } from "../service/runtime.ts";
import { DAY_MS, HOUR_MS, iso } from "../shared/time.ts";
import type { CallFilter } from "../store/model-call-sql.ts";
import { type Check, loadTrends, type Period, spanOfFailures, type Trend } from "../store/model-call-trends.ts";

/** A spell of trouble that a model's totals point to. */
export interface Spell {
  since: number;
  periods: readonly Period[];
}

export type Description = Pick<Finding, "severity" | "title" | "summary" | "evidence" | "suspects" | "deploy">;

export interface TrendDetector<Found extends Spell> {
  kind: string;
  check: Check;
  everyMs: number;
  periodMs: number;
  lookBackMs: number;
  /** Pure and quick. The periods are those of the look-back, oldest first. */
  screen(periods: readonly Period[], now: number): Found | undefined;
  /** Reads the calls themselves. Undefined when they do not bear the totals out. */
  describe(filter: CallFilter & { model: string }, spell: Found): Promise<Description | undefined>;
}

/** Going through history, totals are read this far ahead, so that a step costs no query. */
const READ_AHEAD_MS = 2 * DAY_MS;
/** A spell outlasts its last failure by a day at most. */
const LONGEST_TAIL_MS = DAY_MS + HOUR_MS;

export function trendSource<Found extends Spell>(
  { store: { db }, clock }: Runtime,
  { kind, check, everyMs, periodMs, lookBackMs, screen, describe }: TrendDetector<Found>,
): FindingSource {
  let page = { askedAt: 0, to: 0, trends: [] as Trend[] };
  let described = new Map<string, { at: number; description: Description }>();

  async function trendsAt(now: number, isHistory: boolean): Promise<Trend[]> {
    if (!isHistory || now <= page.askedAt || now > page.to) {
      const to = isHistory ? Math.min(now + READ_AHEAD_MS, clock() - HOUR_MS) : now;
      page = {
        askedAt: now,
        to,
        trends: await loadTrends(db, check, { from: Math.max(0, now - lookBackMs), to }, periodMs),
      };
    }
    page.askedAt = now;
    return page.trends;
  }

  return {
    kinds: [kind],
    everyMs,
    readsAhead: true,
    async span() {
      const span = await spanOfFailures(db, check);
      return span && { from: span.from, to: span.to + LONGEST_TAIL_MS };
    },
    async findings(now) {
      const isHistory = now < clock() - HOUR_MS;
      const before = described;
      described = new Map();
      const findings: (Finding & { backfill: boolean })[] = [];
      for (const { periods, ...scope } of await trendsAt(now, isHistory)) {
        const spell = screen(
          periods.filter(({ start }) => start >= now - lookBackMs && start < now),
          now,
        );
        if (!spell) continue;
        const key = JSON.stringify(scope);
        let known = before.get(key);
        // In history nobody watches the figures move, so the longer a spell has stood, the less often it is read.
        if (!isHistory || !known || now <= known.at || now - known.at > Math.min(known.at - spell.since, DAY_MS) / 2) {
          const description = await describe({ ...scope, from: spell.since, to: now }, spell);
          known = description && { at: now, description };
        }
        if (!known) continue;
        described.set(key, known);
        findings.push({
          ...scope,
          ...known.description,
          kind,
          tool: null,
          errorClass: null,
          subject: null,
          groups: [],
          since: iso(spell.since),
          backfill: spell.periods.every(({ liveFailures }) => liveFailures === 0),
        });
      }
      return findings;
    },
  };
}

export function total(periods: readonly Period[], field: keyof Period): number {
  return periods.reduce((sum, period) => sum + period[field], 0);
}
