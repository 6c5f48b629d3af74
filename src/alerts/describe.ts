import type { ScopedProblem } from "../detect/problem.ts";
import { findDeploy, findSuspects } from "../detect/suspects.ts";
import type { Finding } from "../model/alert.ts";
import { formatCount } from "../shared/format.ts";
import { iso } from "../shared/time.ts";
import {
  type Evidence,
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

export interface DescribeOptions {
  db: Database;
  settings: DetectionSettings;
  deploys: readonly StoredDeploy[];
  to: number;
}

/** Adds to a problem, as it stood at `to`, its counts, suspects, deploy, error groups and words. */
export async function describeProblem(
  kind: AlertKind,
  problem: ScopedProblem,
  { db, settings, deploys, to }: DescribeOptions,
): Promise<Finding> {
  const { service, environment, tool, model, errorClass, subject, since, until } = problem;
  const selection = kind.selectCalls?.(problem, settings);
  const query =
    selection && (await planEvidence(db, { service, environment, ...selection }, { from: since, to }, until));
  const found = query && (await readEvidence(db, query));
  const { failures = 0, calls = 0, sessions = 0, liveSessions = 0, allSessions = 0, models = [] } = found ?? {};
  const baselineRate = selection?.usualRate ?? null;
  const suspects = found ? findSuspects({ ...found, usualRate: baselineRate ?? rateBefore(found), since }) : [];
  const measured = {
    evidence: {
      failures,
      calls,
      sessions,
      baselineRate,
      ...(found?.hiddenFailures && { hiddenFailures: found.hiddenFailures }),
    },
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
    onlyModel: models.length === 1 && sessions >= MIN_SESSIONS_FOR_MODEL ? (models[0] ?? null) : null,
    deploys,
    settings,
    db,
  };
  const { isCritical, ...described } = await kind.describe(facts);
  return {
    ...{ kind: kind.name, service, environment, tool, model, errorClass, subject },
    ...measured,
    ...described,
    ...markHidden(described.title, described.summary ?? summaryText(facts), described.evidence ?? measured.evidence),
    severity: severityOf(kind, settings, isCritical),
    since: iso(since),
    backfill: sessions > 0 ? liveSessions < Math.min(MIN_LIVE_SESSIONS, sessions) : problem.isBackfill,
  };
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
