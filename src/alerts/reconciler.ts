import type { ScopedProblem } from "../detect/engine.ts";
import { type AlertRules, DETECTED_KINDS } from "../detect/settings.ts";
import { ALERT, type Alert } from "../model/alert.ts";
import { ALL_TIME, iso, MINUTE_MS } from "../shared/time.ts";
import { listDeployTimes } from "../store/alert-evidence.ts";
import { listAlerts } from "../store/alerts.ts";
import { put } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { describeProblem, LONGEST_ROLLOUT_MS } from "./describe.ts";
import { freeId, matchAlerts, problemId } from "./identity.ts";
import { openAlert, resolveAlert, updateAlert } from "./lifecycle.ts";
import { resolutionOf } from "./wording.ts";

/** A provisional alert that the whole minute does not bear out is often right a little later, so it waits. */
const UNCONFIRMED_MS = 10 * MINUTE_MS;
/** An open alert's figures are read again after a twentieth of its age, and later if they rest on very many calls. */
const REFRESH = { shareOfAge: 0.05, msPerCall: 0.4, atLeastEveryMs: 10 * MINUTE_MS, mostAtOnce: 5 };
/** A problem that looked bad this recently is counted up to the present. */
const STILL_BAD_MS = 5 * MINUTE_MS;

export interface Judgement {
  /** Every problem that is open, and those that ended since the last judgement. */
  problems: readonly ScopedProblem[];
  settledUpTo: number;
  /** The end of the events that were judged, which may be a little after `now`. */
  readUpTo: number;
  now: number;
}

/** Keeps the stored alerts true to the detectors' problems. */
export class Reconciler {
  readonly #store: Store;
  readonly #rules: AlertRules;
  #describedAt = new Map<string, number>();

  constructor(store: Store, rules: AlertRules) {
    this.#store = store;
    this.#rules = rules;
  }

  async reconcile(judgement: Judgement): Promise<void> {
    const { db, records } = this.#store;
    const { now, settledUpTo } = judgement;
    const rank = ({ kind }: ScopedProblem): number => DETECTED_KINDS.indexOf(kind);
    const problems = judgement.problems
      .filter(({ kind }) => this.#rules.severities[kind] !== "off")
      .sort((a, b) => a.firedAt - b.firedAt || rank(a) - rank(b));
    const from = problems.reduce((earliest, { since }) => Math.min(earliest, since), now);
    const stored = await listAlerts(db, { from, to: ALL_TIME.to });
    const matches = matchAlerts(problems, stored);
    const alerts = new Map(stored.map((alert) => [alert.id, alert]));

    const due = this.#dueForDescription(problems, matches, now);
    const deploys =
      due.length > 0 ? await listDeployTimes(db, { from: Math.max(0, from - LONGEST_ROLLOUT_MS), to: now }) : [];
    const failures: unknown[] = [];
    for (const problem of due) {
      const isStillBad = !problem.end && problem.until >= settledUpTo - STILL_BAD_MS;
      const sighting = await describeProblem(problem, isStillBad ? judgement.readUpTo : problem.until, {
        db,
        rules: this.#rules,
        deploys,
      }).catch((error: unknown) => void failures.push(error));
      // Evidence that is too much to read must not hold up the other alerts.
      if (!sighting) continue;
      const firedAt = Math.min(problem.firedAt, now);
      let alert = matches.get(problem) ?? openAlert(freeId(problem, alerts), sighting, firedAt, [...alerts.values()]);
      // One that fired in the middle of a minute takes that minute's end, as in a replay.
      if (alert.id === problemId(problem) && alert.firedAt !== iso(firedAt))
        alert = { ...alert, firedAt: iso(firedAt) };
      alert = updateAlert(alert, sighting, problem.end?.time ?? now);
      if (problem.end)
        alert = resolveAlert(alert, resolutionOf(problem, problem.end.reason, this.#rules), problem.end.time);
      alerts.set(alert.id, alert);
      this.#describedAt.set(alert.id, now);
    }

    const matched = new Set(matches.values());
    for (const alert of stored) {
      const resolution = matched.has(alert) ? undefined : this.#whyWithdrawn(alert, settledUpTo);
      if (resolution) alerts.set(alert.id, resolveAlert(alert, resolution, now));
    }
    const unchanged = new Set(stored);
    await records.saveAll(
      [...alerts.values()].filter((alert) => !unchanged.has(alert)).map((alert) => put(ALERT, alert)),
    );
    this.#describedAt = new Map([...this.#describedAt].filter(([id]) => alerts.get(id)?.resolvedAt === null));
    if (failures.length > 0) throw failures[0];
  }

  /** All that opened or ended, and a few of the rest, so that a storm cannot slow the next alert. */
  #dueForDescription(
    problems: readonly ScopedProblem[],
    matches: Map<ScopedProblem, Alert>,
    now: number,
  ): ScopedProblem[] {
    const overdueMs = (problem: ScopedProblem): number => {
      const alert = matches.get(problem);
      const waitMs = Math.max(
        REFRESH.shareOfAge * (now - problem.firedAt),
        REFRESH.msPerCall * (alert?.evidence.calls ?? 0),
      );
      return now - (this.#describedAt.get(alert?.id ?? "") ?? 0) - Math.min(REFRESH.atLeastEveryMs, waitMs);
    };
    const refreshed = problems
      .filter((problem) => !problem.end && matches.has(problem) && overdueMs(problem) >= 0)
      .sort((a, b) => overdueMs(b) - overdueMs(a))
      .slice(0, REFRESH.mostAtOnce);
    return problems.filter((problem) => {
      const alert = matches.get(problem);
      return !alert || (alert.resolvedAt === null && (problem.end !== null || refreshed.includes(problem)));
    });
  }

  #whyWithdrawn(alert: Alert, settledUpTo: number): string | undefined {
    const kind = DETECTED_KINDS.find((one) => one === alert.kind);
    if (!kind || alert.resolvedAt !== null) return undefined;
    if (this.#rules.severities[kind] === "off") return "This kind of alert was turned off.";
    const hasWaited = settledUpTo - Date.parse(alert.firedAt) >= UNCONFIRMED_MS;
    return hasWaited ? "Judged again with all of its events, it does not stand." : undefined;
  }
}
