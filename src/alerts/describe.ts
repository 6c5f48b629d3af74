import type { ScopedProblem } from "../detect/engine.ts";
import type { AlertRules } from "../detect/settings.ts";
import { findSuspects, VERSION_DIMENSION } from "../detect/suspects.ts";
import { UNKNOWN } from "../events/error-classes.ts";
import type { Finding, Severity, Suspect } from "../model/alert.ts";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../shared/time.ts";
import {
  type Evidence,
  listGrownGroups,
  planEvidence,
  readEvidence,
  type Selection,
  type StoredDeploy,
} from "../store/alert-evidence.ts";
import type { Database } from "../store/database.ts";
import type { Sighting } from "./lifecycle.ts";
import { summaryOf, titleOf } from "./wording.ts";

/** A longer problem is described by its last day. */
const LONGEST_WINDOW_MS = DAY_MS;
/** The start of a problem is only an estimate, so a deploy a little after it still counts. */
const DEPLOY = { beforeMs: HOUR_MS, afterMs: 10 * MINUTE_MS };
/** A suspect version may have been rolling out for this long. */
export const LONGEST_ROLLOUT_MS = DAY_MS;
/** A problem found in imported history is told once it has hit this many sessions of live traffic. */
const LIVE_SESSIONS = 3;

/** The rate of the first few failures overstates a rise, so it wakes nobody. */
const LEAST_CRITICAL_FAILURES = 20;

export interface Describing {
  db: Database;
  rules: AlertRules;
  deploys: readonly StoredDeploy[];
}

/** Adds to a problem, as it stood at `to`, its counts, suspects, deploy, error groups and words. */
export async function describeProblem(
  problem: ScopedProblem,
  to: number,
  { db, rules, deploys }: Describing,
): Promise<Sighting> {
  const { kind, service, environment, tool, errorClass, subject, since, usual } = problem;
  const isSilence = kind === "tool_silent" || kind === "feed_silent";
  const selection = { service, environment, ...selectionOf(problem, rules) };
  const span = { from: Math.max(since, to - LONGEST_WINDOW_MS), to };
  const query = isSilence ? undefined : await planEvidence(db, selection, span, problem.until);
  const from = query?.during.from ?? since;
  const found = query && (await readEvidence(db, query));
  const baselineRate = kind === "error_rate_anomaly" ? usual : null;
  const suspects = found ? findSuspects({ ...found, usualRate: baselineRate ?? rateBefore(found), since }) : [];
  const details = {
    model: problem.model ?? (kind === "unknown_error_rate" || kind === "new_unknown_group" ? onlyModel(found) : null),
    evidence: {
      failures: found?.failures ?? 0,
      calls: found?.calls ?? 0,
      sessions: found?.sessions ?? 0,
      baselineRate,
    },
    suspects,
    deploy: deployBefore(problem, suspects, deploys),
    groups: query && found && kind !== "latency_rise" ? await listGrownGroups(db, query, found) : [],
  };
  const facts = { ...details, problem, from, to, allSessions: found?.allSessions ?? 0, rules };
  return {
    kind,
    service,
    environment,
    tool,
    errorClass,
    subject,
    ...details,
    severity: severityOf(problem, details.evidence, rules),
    since: iso(since),
    title: titleOf(facts),
    summary: summaryOf(facts),
    backfill: found?.sessions ? found.liveSessions < Math.min(LIVE_SESSIONS, found.sessions) : problem.isBackfill,
  };
}

function selectionOf(problem: ScopedProblem, rules: AlertRules): Omit<Selection, "service" | "environment"> {
  const { kind, subject, errorClass } = problem;
  const objective = kind === "objective_burn" && rules.objectives.find(({ name }) => name === subject);
  if (objective)
    return { tool: objective.tool, model: objective.model, hasPatterns: true, bad: { classes: objective.classes } };
  const extent = { tool: problem.tool ?? undefined, model: problem.model ?? undefined };
  if (kind === "latency_rise") return { ...extent, bad: { slowerThanMs: problem.usual * rules.latencyFactor } };
  if (kind === "new_unknown_group") return { ...extent, bad: { groupId: subject ?? "" } };
  return { ...extent, bad: { classes: [errorClass ?? UNKNOWN] } };
}

/** Held under the present rate, or a breach that has always stood would have no excess to place. */
function rateBefore({ whole }: Evidence): number {
  return Math.min(whole.before.failures / Math.max(1, whole.before.calls), whole.failures / whole.calls / 2);
}

/** With few sessions, one model is as likely to be chance as cause. */
function onlyModel(found: Evidence | undefined): string | null {
  return found?.models.length === 1 && found.sessions >= 10 ? (found.models[0] ?? null) : null;
}

function deployBefore(
  problem: ScopedProblem,
  suspects: readonly Suspect[],
  all: readonly StoredDeploy[],
): Finding["deploy"] {
  const { service, environment, since, firedAt } = problem;
  const version = suspects.find(({ dimension }) => dimension === VERSION_DIMENSION)?.value;
  const deploys = all.filter((one) => one.service === service && one.environment === environment && one.at <= firedAt);
  const deploy =
    deploys.find(({ at, harnessVersion }) => harnessVersion === version && at >= since - LONGEST_ROLLOUT_MS) ??
    deploys.find(({ at }) => at >= since - DEPLOY.beforeMs && at <= since + DEPLOY.afterMs);
  return deploy ? { time: iso(deploy.at), harnessVersion: deploy.harnessVersion || null } : null;
}

function severityOf(
  { kind, errorClass, usual }: ScopedProblem,
  { failures, calls }: Finding["evidence"],
  rules: AlertRules,
): Severity {
  const level = rules.severities[kind] ?? "warning";
  if (level === "off") return "info";
  if (kind !== "error_rate_anomaly" || level !== "warning") return level;
  return errorClass === UNKNOWN ||
    (failures >= LEAST_CRITICAL_FAILURES && failures / calls - usual >= rules.criticalRise)
    ? "critical"
    : level;
}
