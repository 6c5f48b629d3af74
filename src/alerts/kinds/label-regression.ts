import type { FoundProblem } from "../../detect/problem.ts";
import { comparisonText } from "../../detect/release/wording.ts";
import type { CommonSettings } from "../../detect/settings.ts";
import { type Alert, suspectText } from "../../model/alert.ts";
import { overlaps } from "../../model/extent.ts";
import { LABEL_REGRESSION } from "../../model/release.ts";
import {
  isSameLabel,
  type LabelFault,
  LabelMonitor,
  labelFaultSubject,
  subjectOfFault,
} from "../../releases/label-monitor.ts";
import { formatTime } from "../../shared/format.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import { describeHarms } from "../describe-harms.ts";
import type { AlertKind } from "../kind.ts";
import { cacheHitRateDrop } from "./cache-hit-rate-drop.ts";
import { latencyRise } from "./latency-rise.ts";
import { reasoningDropped } from "./reasoning-dropped.ts";
import { shortResults } from "./short-results.ts";

/** The kinds that see the same harm in all calls, by the subject of a harm that has no error class. */
const SAME_HARM = { latency: latencyRise, empty_results: shortResults };

/** One value of a label has become worse than the others, with no release to account for it. */
export const labelRegression: AlertKind<CommonSettings, LabelFault> = {
  name: LABEL_REGRESSION,
  severity: "warning",
  measure: "failures",
  detector: {
    everyMs: 10 * MINUTE_MS,
    start(dependencies, settings) {
      const monitor = new LabelMonitor(dependencies, settings.acceptAfterHours * HOUR_MS);
      return { span: () => monitor.readHistory(), find: async (now) => (await monitor.faultsAt(now)).map(problemOf) };
    },
  },
  async describe({ problem, db }) {
    const { label, harms, since } = problem.details;
    const baseline = `Compared with other values of ${label.dimension} at the same time. ${suspectText(label)} was not like this before ${formatTime(since)}.`;
    const described = await describeHarms(db, harms, baseline);
    return { ...described, title: `${comparisonText(harms[0])} elsewhere`, suspects: [label], deploy: null };
  },
  recoveredText:
    "Its latest calls no longer show it to be worse than the other values, or it has become the new normal.",
  incident: { explainsAnyTime: hasSameCause },
};

function problemOf(fault: LabelFault): FoundProblem<LabelFault> {
  const { service, environment, since, harms } = fault;
  return {
    ...{ service, environment, since, errorClass: harms[0].errorClass, subject: subjectOfFault(fault) },
    isBackfill: harms.every(({ backfill }) => backfill),
    details: fault,
  };
}

/** A fault in a small part of the traffic may set off the other kinds hours apart, and often with no suspect. */
function hasSameCause(alert: Alert, other: Alert): boolean {
  const [label] = alert.suspects;
  if (!label || other.kind === reasoningDropped.name || other.kind === cacheHitRateDrop.name) return false;
  if (Math.abs(Date.parse(alert.firedAt) - Date.parse(other.firedAt)) >= DAY_MS) return false;
  if (!overlaps(alert, other) || other.firedAt < alert.since) return false;
  if (other.suspects.length > 0) return other.suspects.some((suspect) => isSameLabel(suspect, label));
  if (alert.errorClass !== null) return alert.groups.some(({ id }) => id === other.groups[0]?.id);
  return Object.entries(SAME_HARM).some(
    ([harm, { name }]) => other.kind === name && alert.subject === labelFaultSubject(label, harm),
  );
}
