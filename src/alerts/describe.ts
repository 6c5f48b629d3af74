import type { ScopedProblem } from "../detect/problem.ts";
import { findDeploy, findSuspects } from "../detect/suspects.ts";
import { UNKNOWN_MODEL } from "../events/common.ts";
import type { Alert, Finding } from "../model/alert.ts";
import { firstGroupOf } from "../model/alert-lifecycle.ts";
import { counted, formatCount, formatTime } from "../shared/format.ts";
import { iso, MINUTE_MS, type TimeRange } from "../shared/time.ts";
import {
  type CallSelection,
  countEvidenceCalls,
  type Evidence,
  type EvidenceQuery,
  listGrownGroups,
  planEvidence,
  readEvidence,
  type StoredDeploy,
} from "../store/alert-evidence.ts";
import type { Database } from "../store/database.ts";
import type { AlertKind, Facts } from "./kind.ts";
import { type DetectionSettings, severityOf } from "./settings.ts";
import { summaryText } from "./wording.ts";

/** A problem found in imported history is notified once it has hit this many sessions of live traffic. */
const MIN_LIVE_SESSIONS = 3;
/** With fewer sessions, failures on only one model are as likely to be chance as cause. */
const MIN_SESSIONS_FOR_MODEL = 10;
/** Longer than a block of latencies, whose figures always trail by that much. */
const STALE_MS = 15 * MINUTE_MS;

export interface DescribeOptions {
  db: Database;
  settings: DetectionSettings;
  deploys: readonly StoredDeploy[];
  to: number;
  now: number;
}

/** Adds to a problem, as it stood at `to`, its counts, suspects, deploy, error groups and words. */
export async function describeProblem(
  kind: AlertKind,
  problem: ScopedProblem,
  options: DescribeOptions,
): Promise<Finding> {
  const { db, settings, deploys, to, now } = options;
  const { service, environment, tool, model, errorClass, subject, since } = problem;
  const selection = kind.selectCalls?.(problem, settings);
  const { query, found } = await readCalls(db, problem, selection, { from: since, to });
  const { sessions = 0, liveSessions = 0, allSessions = 0, models = [] } = found ?? {};
  // Failures of one model, divided by the calls of all, would understate its rate.
  const [onlyModel = UNKNOWN_MODEL] = models.length === 1 && sessions >= MIN_SESSIONS_FOR_MODEL ? models : [];
  if (kind.narrowsToModel && model === null && onlyModel !== UNKNOWN_MODEL)
    return describeProblem(kind, { ...problem, model: onlyModel }, options);
  const baselineRate = selection?.usualRate ?? null;
  const suspects = found ? findSuspects({ ...found, usualRate: baselineRate ?? rateBefore(found), since }) : [];
  const measured = {
    evidence: countsOf(found, baselineRate),
    suspects,
    deploy: findDeploy(problem, suspects, deploys),
    groups: query && found ? await listGrownGroups(db, query, found) : [],
  };
  const facts: Facts = {
    ...measured,
    problem: { details: undefined, ...problem },
    from: query?.during.from ?? since,
    to,
    allSessions,
    now,
    async countFrom(from) {
      const latest = await readCalls(db, { ...problem, until: now }, selection, { from, to: now });
      const counts = { evidence: countsOf(latest.found, baselineRate), allSessions: latest.found?.allSessions ?? 0 };
      return { ...counts, from: latest.query?.during.from ?? from, to: now };
    },
    deploys,
    settings,
    db,
  };
  const { isCritical, ...described } = await kind.describe(facts);
  const isStale = found && !described.evidence && !problem.end && now - to >= STALE_MS;
  const summary = `${described.summary ?? summaryText(facts)}${isStale ? await sinceThenText(facts) : ""}`;
  return {
    ...{ kind: kind.name, service, environment, tool, model, errorClass, subject },
    ...measured,
    ...described,
    ...markHidden(described.title, summary, described.evidence ?? measured.evidence),
    severity: severityOf(kind, settings, isCritical),
    since: iso(since),
    backfill: sessions > 0 ? liveSessions < Math.min(MIN_LIVE_SESSIONS, sessions) : problem.isBackfill,
  };
}

/** The top error of the time before the problem fired, which a replay or a late evaluation has to look back for. */
export async function groupAtFiring(
  kind: AlertKind,
  problem: ScopedProblem,
  { db, settings }: DescribeOptions,
): Promise<Alert["firstGroup"]> {
  const range = { from: problem.since, to: problem.firedAt };
  const { service, environment, until } = problem;
  const selection = kind.selectCalls?.(problem, settings);
  const query = selection && (await planEvidence(db, { service, environment, ...selection }, range, until));
  const found = query && (await countEvidenceCalls(db, query));
  return query && found ? firstGroupOf({ groups: await listGrownGroups(db, query, found) }) : null;
}

async function readCalls(
  db: Database,
  { service, environment, until }: ScopedProblem,
  selection: CallSelection | undefined,
  range: TimeRange,
): Promise<{ query?: EvidenceQuery; found?: Evidence | undefined }> {
  if (!selection) return {};
  const query = await planEvidence(db, { service, environment, ...selection }, range, until);
  return { query, found: await readEvidence(db, query) };
}

function countsOf(found: Evidence | undefined, baselineRate: number | null): Finding["evidence"] {
  const { failures = 0, calls = 0, sessions = 0, hiddenFailures } = found ?? {};
  return { failures, calls, sessions, baselineRate, ...(hiddenFailures && { hiddenFailures }) };
}

/** An alert stays open until a recovery is proved, and its figures must not pass for current meanwhile. */
async function sinceThenText({ to, countFrom }: Facts): Promise<string> {
  const { failures, calls } = (await countFrom(to)).evidence;
  const since =
    calls > 0 ? `it has hit ${formatCount(failures)} of ${counted(calls, "call")}` : "no such call has arrived";
  return ` These figures end at ${formatTime(to)}. Since then ${since}.`;
}

/** Whoever is paged would otherwise look for these failures in logs that call them successes. */
function markHidden(title: string, summary: string, evidence: Finding["evidence"]): Pick<Finding, "title" | "summary"> {
  const { failures, hiddenFailures = 0 } = evidence;
  if (hiddenFailures === 0) return { title, summary };
  const howMany = hiddenFailures === failures ? "All" : formatCount(hiddenFailures);
  return {
    title: 2 * hiddenFailures >= failures ? `${title} (hidden failures)` : title,
    summary: `${summary} ${howMany} of the failures ${hiddenFailures === 1 && failures > 1 ? "was" : "were"} hidden: the tool reported success, and returned an error as its result.`,
  };
}

/** Kept under the present rate, or a breach that has always stood would have no excess to place. */
function rateBefore({ whole }: Evidence): number {
  return Math.min(whole.before.failures / Math.max(1, whole.before.calls), whole.failures / whole.calls / 2);
}
