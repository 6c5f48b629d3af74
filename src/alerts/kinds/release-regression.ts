import type { FoundProblem } from "../../detect/problem.ts";
import { subjectOf } from "../../detect/release/harms.ts";
import { baselineText } from "../../detect/release/judge.ts";
import { comparisonText } from "../../detect/release/wording.ts";
import type { CommonSettings } from "../../detect/settings.ts";
import { findDeploy } from "../../detect/suspects.ts";
import { type Alert, type Finding, VERSION_DIMENSION } from "../../model/alert.ts";
import { overlaps } from "../../model/extent.ts";
import { RELEASE_REGRESSION, type ReleaseHarm, suspectVersion } from "../../model/release.ts";
import { alertSubject, harmSubjectOf } from "../../releases/fleet.ts";
import { type HarmfulRelease, ReleaseMonitor } from "../../releases/release-monitor.ts";
import { groupBy } from "../../shared/group-by.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import { commonTo, describeHarms } from "../describe-harms.ts";
import type { AlertKind, DetectorDependencies, ProblemQuery } from "../kind.ts";
import { cacheHitRateDrop } from "./cache-hit-rate-drop.ts";
import { latencyRise } from "./latency-rise.ts";
import { reasoningDropped } from "./reasoning-dropped.ts";

/** One kind of harm that a release does, to one or more tools. */
type Regression = HarmfulRelease & { harms: [ReleaseHarm, ...ReleaseHarm[]] };

/** The kinds that see the same harm once the release has spread, by the subject of a harm that has no error class. */
const SAME_HARM = { latency: latencyRise, reasoning: reasoningDropped, cache: cacheHitRateDrop };

/** A new version does worse than the older ones beside it. */
export const releaseRegression: AlertKind<CommonSettings, Regression> = {
  name: RELEASE_REGRESSION,
  severity: "warning",
  measure: "release",
  detector: { everyMs: MINUTE_MS, readsAhead: true, start: queryReleases },
  async describe({ problem, db, deploys }) {
    const { version, harms, comparedWith, baselineVersions } = problem.details;
    const label = commonTo(harms, (harm) => harm.label);
    const suspects = [{ dimension: VERSION_DIMENSION, value: version }, ...(label ? [label] : [])];
    return {
      ...(await describeHarms(db, harms, baselineText(comparedWith, baselineVersions))),
      title: `Roll back ${version}. ${comparisonText(harms[0])}`,
      suspects,
      deploy: findDeploy(
        problem,
        suspects,
        deploys.filter(({ harnessVersion }) => harnessVersion === version),
      ),
    };
  },
  recoveredText: "The version no longer runs, is no longer worse than the others, or has become the new normal.",
  incident: { explainsAnyTime: hasSameCause },
  // Without its version, so that a fault which the next release still has keeps its repair.
  repairedAs(alert) {
    const kind = kindOfSameHarm(alert);
    // Only their own kinds know how to brief and to verify a fault in model calls.
    if (kind && isOfModelCalls(kind.name)) return { kind: kind.name, subject: null };
    return { kind: RELEASE_REGRESSION, subject: harmSubjectOf(alert) };
  },
};

function queryReleases(dependencies: DetectorDependencies, settings: CommonSettings): ProblemQuery<Regression> {
  const monitor = new ReleaseMonitor(dependencies, settings.acceptAfterHours * HOUR_MS);
  return {
    span: () => monitor.readHistory(),
    find: async (now) => (await monitor.harmfulAt(now)).flatMap(problemsOf),
  };
}

/** The tools are left to the description, so that a harm which turns out to reach more of them stays one alert. */
function problemsOf(release: HarmfulRelease): FoundProblem<Regression>[] {
  const { service, environment, version, firstAt } = release;
  return groupBy(release.harms, subjectOf).map((harms) => ({
    ...{ service, environment, since: firstAt, errorClass: harms[0].errorClass },
    subject: alertSubject(version, subjectOf(harms[0])),
    isBackfill: harms.every(({ backfill }) => backfill),
    details: { ...release, harms },
  }));
}

const kindOfSameHarm = (alert: Finding): { name: string } | undefined =>
  Object.entries(SAME_HARM).find(([subject]) => subject === harmSubjectOf(alert))?.[1];

const isOfModelCalls = (kind: string | undefined): boolean =>
  kind === reasoningDropped.name || kind === cacheHitRateDrop.name;

const isAboutModelCalls = (alert: Finding): boolean =>
  isOfModelCalls(alert.kind === RELEASE_REGRESSION ? kindOfSameHarm(alert)?.name : alert.kind);

/**
 * A canary's harm sets off the other kinds hours later, when it has enough of the traffic. Two faults of one release,
 * in different tools or in tools and in model calls, stay apart, so that each gets its repair.
 */
function hasSameCause(release: Alert, other: Alert): boolean {
  if (Math.abs(Date.parse(release.firedAt) - Date.parse(other.firedAt)) >= DAY_MS) return false;
  if (!overlaps(release, other) || isAboutModelCalls(release) !== isAboutModelCalls(other)) return false;
  const blamed = suspectVersion(other);
  if (blamed !== undefined) return blamed === suspectVersion(release);
  if (other.firedAt < release.since) return false;
  if (release.errorClass === null) return other.kind === kindOfSameHarm(release)?.name;
  return release.groups.some(({ id }) => id === other.groups[0]?.id);
}
