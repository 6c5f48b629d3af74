import type { AlertView } from "../../alerts/view.ts";
import type { Brief } from "../../repair/brief/brief.ts";
import { UserError } from "../../shared/errors.ts";
import { formatCount } from "../../shared/format.ts";
import type { Point, Series } from "../../store/series.ts";

export type Answer = Record<string, unknown>;

/** About 15,000 tokens. */
const MAX_POINTS = 500;

function shortAlert(alert: AlertView): Answer {
  const { id, incidentId, kind, severity, title, summary, service, environment, tool, model, errorClass } = alert;
  const { since, firedAt, resolvedAt, suspects } = alert;
  const subject = { service, environment, tool, model, errorClass };
  return { id, incidentId, kind, severity, title, summary, ...subject, since, firedAt, resolvedAt, suspects };
}

/** Alerts in a list, without the evidence that `get_alert` gives for one. */
export function shortAlerts(answer: Answer): Answer {
  const { alerts, related } = answer as { alerts?: AlertView[]; related?: AlertView[] };
  return { ...answer, alerts: alerts?.map(shortAlert), related: related?.map(shortAlert) };
}

function shortPoint({ time, calls, byClass, hiddenByClass, hiddenFailures, latency }: Point): Answer {
  return { time, calls, byClass, ...(hiddenFailures > 0 && { hiddenByClass }), p95Ms: latency.p95Ms };
}

export function shortSeries(answer: Answer, { groupId, by }: Answer): Answer {
  const series = answer.series as Series[];
  const points = series.reduce((sum, one) => sum + one.points.length, 0);
  if (points > MAX_POINTS) {
    throw new UserError(
      `That is ${formatCount(points)} points, and an answer holds ${MAX_POINTS}. Raise stepMinutes, or narrow from and to.`,
    );
  }
  // A group's calls are all failures, so its success rate and nines would mislead.
  const ofGroup = ({ key, total, points }: Series): Answer => ({
    key,
    failures: total.calls,
    points: points.map(({ time, calls }) => ({ time, failures: calls })),
  });
  const shortened = series.map((one) =>
    groupId || (by === "groupId" && one.key) ? ofGroup(one) : { ...one, points: one.points.map(shortPoint) },
  );
  return { ...answer, series: shortened };
}

export function comparisonIn(answer: Answer): Answer {
  const { problem, spell, baseline, byModel, byVersion, differences, compared, slice, release } = answer.brief as Brief;
  const counts = { episode: spell, baseline, byModel, byVersion };
  return { title: problem.title, differences, compared, slice, release, ...counts };
}
