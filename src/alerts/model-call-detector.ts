import type { FoundProblem } from "../detect/problem.ts";
import { DAY_MS, floorTo, HOUR_MS } from "../shared/time.ts";
import { pollingAll } from "../store/cached-reads.ts";
import type { Database } from "../store/database.ts";
import { endOfEvents } from "../store/latest-event.ts";
import type { CallFilter } from "../store/model-call-sql.ts";
import { type Check, loadTrends, type Period, spanOfFailures, type Trend } from "../store/model-call-trends.ts";
import type { DetectorDependencies, ProblemQuery } from "./kind.ts";

/** A possible problem in one model's totals. */
export interface Candidate {
  since: number;
  until: number;
  usual?: number;
  /** Those in which it showed. */
  periods: readonly Period[];
}

export interface ModelCallTest<Details> {
  check: Check;
  periodMs: number;
  lookBackMs: number;
  /** Pure and quick. The periods are those of the look-back, oldest first. */
  screen(periods: readonly Period[], now: number): Candidate | undefined;
  /** Reads the calls themselves. Undefined when they do not confirm what the totals show. */
  confirm(
    db: Database,
    filter: CallFilter & Omit<Trend, "periods">,
    candidate: Candidate,
  ): Promise<Details | undefined>;
}

/** Going through history, totals are read this far ahead, so that a step costs no query. */
const READ_AHEAD_MS = 2 * DAY_MS;
/** A problem outlasts its last failure by a day at most. */
const MAX_TAIL_MS = DAY_MS + HOUR_MS;

/** For a kind that tests each model's totals of a reasoning or cache check. */
export function queryModelCalls<Details>(
  { store: { db }, clock }: DetectorDependencies,
  { check, periodMs, lookBackMs, screen, confirm }: ModelCallTest<Details>,
): ProblemQuery<Details> {
  let page = { askedAt: 0, to: 0, trends: [] as Trend[] };
  let confirmed = new Map<string, { at: number; details: Details }>();

  async function trendsAt(now: number, isHistory: boolean): Promise<Trend[]> {
    if (!isHistory || now <= page.askedAt || now > page.to) {
      const to = isHistory ? Math.min(now + READ_AHEAD_MS, clock() - HOUR_MS) : now;
      // In words that stay the same while no call arrives, so that an idle service asks nothing.
      const range = {
        from: floorTo(Math.max(0, now - lookBackMs), HOUR_MS),
        to: Math.min(to, await endOfEvents(db, "model_call_checks")),
      };
      const trends = await loadTrends(isHistory ? db : pollingAll(db), check, range, periodMs);
      page = { askedAt: now, to, trends };
    }
    page.askedAt = now;
    return page.trends;
  }

  return {
    async span() {
      const span = await spanOfFailures(db, check);
      return span && { from: span.from, to: span.to + MAX_TAIL_MS };
    },
    async find(now) {
      const isHistory = now < clock() - HOUR_MS;
      const before = confirmed;
      confirmed = new Map();
      const found: FoundProblem<Details>[] = [];
      for (const { periods, ...scope } of await trendsAt(now, isHistory)) {
        const candidate = screen(
          periods.filter(({ start }) => start >= now - lookBackMs && start < now),
          now,
        );
        if (!candidate) continue;
        const { since, until, usual } = candidate;
        const key = JSON.stringify(scope);
        let known = before.get(key);
        // In history nobody watches the figures move, so the longer a problem has stood, the less often it is read.
        if (!isHistory || !known || now <= known.at || now - known.at > Math.min(known.at - since, DAY_MS) / 2) {
          const to = Math.min(now, await endOfEvents(db, "model_call_checks"));
          const details = await confirm(pollingAll(db), { ...scope, from: since, to }, candidate);
          known = details === undefined ? undefined : { at: now, details };
        }
        if (!known) continue;
        confirmed.set(key, known);
        const isBackfill = candidate.periods.every(({ liveFailures }) => liveFailures === 0);
        found.push({ ...scope, since, until, usual, isBackfill, details: known.details });
      }
      return found;
    },
  };
}
