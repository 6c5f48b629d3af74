import { type Band, bandsOf } from "../detect/band.ts";
import type { Alert } from "../model/alert.ts";
import { covers } from "../model/extent.ts";
import type { Habit } from "../model/habit.ts";
import { UserError } from "../shared/errors.ts";
import { DAY_MS, floorTo, HOUR_MS, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import { listAlerts } from "../store/alerts.ts";
import { listPeriodCounts } from "../store/period-counts.ts";
import type { Store } from "../store/store.ts";
import { loadHabits } from "./habits.ts";
import { errorRateAnomaly } from "./kinds/error-rate-anomaly.ts";

export const STEP_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440] as const;
const USUAL_POINTS = 150;
const MAX_POINTS = 2000;
const LEARNED_FROM_MS = 7 * DAY_MS;

export interface BandQuery extends TimeRange {
  service?: string | undefined;
  environment?: string | undefined;
  tool?: string | undefined;
  model?: string | undefined;
  /** Every class that has failures, when absent. */
  errorClass?: string | undefined;
  stepMinutes?: number | undefined;
}

/** Each class's failures against its baseline, for charts. */
export async function loadBands(
  { db, records }: Pick<Store, "db" | "records">,
  query: BandQuery,
): Promise<{ stepMinutes: number; bands: Band[] }> {
  const { service, environment, tool, model, errorClass, to } = query;
  const minutes = (to - query.from) / MINUTE_MS;
  const stepMinutes = query.stepMinutes ?? STEP_MINUTES.find((step) => minutes / step <= USUAL_POINTS) ?? 1440;
  if (minutes / stepMinutes > MAX_POINTS) {
    throw new UserError(`That is more than ${MAX_POINTS} points. Ask for a shorter range or a longer step.`);
  }
  const stepMs = stepMinutes * MINUTE_MS;
  const from = floorTo(query.from, stepMs);
  const firstHour = floorTo(from, HOUR_MS);
  const whole = { service, environment, tool, from: Math.max(0, firstHour - LEARNED_FROM_MS), to };
  const periods = [
    ...(await listPeriodCounts(db, { ...whole, to: firstHour }, HOUR_MS)),
    ...(await listPeriodCounts(db, { ...whole, from: firstHour }, Math.min(stepMs, HOUR_MS))),
  ];
  const alerts = await listAlerts(db, { ...whole, kind: errorRateAnomaly.name });
  const { habits } = await loadHabits(records, { service, environment, tool });
  const bands = bandsOf(periods, {
    from,
    to,
    stepMs,
    errorClasses: errorClass
      ? [errorClass]
      : [...new Set(periods.flatMap(({ byClass }) => Object.keys(byClass)))].sort(),
    isShown: (_, shown) => (model ?? shown) === shown,
    isAlerting: riseTest(alerts, habits),
  });
  return { stepMinutes, bands };
}

/** The hours that the detector left out of its long-run rate. */
function riseTest(alerts: readonly Alert[], habits: readonly Habit[]) {
  const spans = [
    ...alerts.map((alert) => ({ of: alert, from: alert.since, to: alert.resolvedAt })),
    ...habits.flatMap((habit) => habit.bursts.map((burst) => ({ of: habit, ...burst }))),
  ].map(({ of, from, to }) => ({ of, from: Date.parse(from), to: to ? Date.parse(to) : Number.POSITIVE_INFINITY }));
  return (hour: number, tool: string, model: string, errorClass: string): boolean =>
    spans.some(
      ({ of, from, to }) =>
        from < hour + HOUR_MS && hour < to && of.errorClass === errorClass && covers(of, tool, model),
    );
}
