import type { ScopedProblem } from "../detect/problem.ts";
import { MAX_ROLLOUT_MS } from "../detect/suspects.ts";
import { ALERT, type Alert, type Finding } from "../model/alert.ts";
import { resolveAlert } from "../model/alert-lifecycle.ts";
import { FLAP_MS } from "../model/incident.ts";
import { inBatches } from "../shared/batches.ts";
import { ALL_TIME, floorTo, HOUR_MS, MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { listDeployTimes } from "../store/alert-evidence.ts";
import { listAlerts } from "../store/alerts.ts";
import { pollingAll } from "../store/cached-reads.ts";
import type { Database } from "../store/database.ts";
import { put } from "../store/records.ts";
import type { Store } from "../store/store.ts";
import { type DescribeOptions, describeProblem, groupAtFiring } from "./describe.ts";
import { matchAlerts } from "./identity.ts";
import type { AlertKind } from "./kind.ts";
import { noteEvaluation, PROGRESS, PROGRESS_ID } from "./progress.ts";
import { reasonOfRegrouping } from "./regrouped.ts";
import { type DetectionSettings, isTurnedOff } from "./settings.ts";
import { dueForDescription, isTooSoonToEnd, nextAlert, reasonToWithdraw } from "./transitions.ts";

/** A problem that looked bad this recently is counted up to the present. */
const STILL_BAD_MS = 5 * MINUTE_MS;

/** In a storm of thousands, the first alerts do not wait for the evidence of the last. */
const SAVE_EVERY_MS = 10 * SECOND_MS;

/** Enough to keep each of the store's connections busy. */
const DESCRIBED_AT_ONCE = 8;

export interface Evaluation {
  /** Every problem that is open, and those that ended since the last evaluation. */
  problems: readonly ScopedProblem[];
  now: number;
  /** The end of the time that will get no more events, if that is before `now`. */
  settledUpTo?: number;
  /** The end of the events that were read, if that is after `now`. */
  readUpTo?: number;
}

interface Described {
  finding: Finding;
  firstGroup: Alert["firstGroup"] | undefined;
}

async function describe(
  kind: AlertKind,
  problem: ScopedProblem,
  options: DescribeOptions,
  isNew: boolean,
): Promise<Described> {
  const finding = await describeProblem(kind, problem, options);
  const isLate = isNew && problem.firedAt < options.to && finding.groups.length > 0;
  return { finding, firstGroup: isLate ? await groupAtFiring(kind, problem, options) : undefined };
}

/** Those that were open at any time since `from`. They are read from the whole hour, so that the query repeats. */
async function listAlertsSince(db: Database, from: number): Promise<Alert[]> {
  const alerts = await listAlerts(db, { from: floorTo(from, HOUR_MS), to: ALL_TIME.to });
  return alerts.filter(({ resolvedAt }) => resolvedAt === null || Date.parse(resolvedAt) >= from);
}

/** Keeps the stored alerts of some kinds true to their problems. No other code writes an alert. */
export class Reconciler {
  readonly #store: Store;
  readonly #settings: DetectionSettings;
  readonly #kinds: ReadonlyMap<string, AlertKind>;
  readonly #describedAhead = new WeakMap<ScopedProblem, Described>();
  #describedAt = new Map<string, number>();

  constructor(store: Store, settings: DetectionSettings, kinds: readonly AlertKind[]) {
    this.#store = store;
    this.#settings = settings;
    this.#kinds = new Map(kinds.map((kind) => [kind.name, kind]));
  }

  /** Reads what `reconcile` will need of some problems that have ended, for a store that no longer changes. */
  async describeAhead(ended: readonly ScopedProblem[], now: number): Promise<void> {
    const [db, settings] = [pollingAll(this.#store.db), this.#settings];
    const describeOne = async (problem: ScopedProblem): Promise<void> => {
      const kind = this.#kinds.get(problem.kind) as AlertKind;
      if (isTurnedOff(kind, settings)) return;
      try {
        const options = { db, settings, deploys: await listDeployTimes(db, ALL_TIME), to: problem.until, now };
        this.#describedAhead.set(problem, await describe(kind, problem, options, true));
      } catch {
        // `reconcile` tries again, and reports it.
      }
    };
    for (const batch of inBatches(ended, DESCRIBED_AT_ONCE)) await Promise.all(batch.map(describeOne));
  }

  async reconcile({ problems: all, now, settledUpTo = now, readUpTo = now }: Evaluation): Promise<void> {
    const { records } = this.#store;
    // An alert's evidence is the same until a call arrives.
    const db = pollingAll(this.#store.db);
    const settings = this.#settings;
    // The evaluator may not yet have saved the pause that has just ended.
    const progress = await records.get(PROGRESS, PROGRESS_ID);
    const downtime = progress ? noteEvaluation(progress, now).downtime : [];
    const isBelieved = ({ detector }: AlertKind, { end, firedAt }: ScopedProblem): boolean =>
      !end || "step" in detector || !isTooSoonToEnd(firedAt, downtime, now);
    const problems = [...this.#kinds.values()]
      .filter((kind) => !isTurnedOff(kind, settings))
      .flatMap((kind) => all.filter((problem) => problem.kind === kind.name && isBelieved(kind, problem)))
      .sort((a, b) => a.firedAt - b.firedAt);
    const from = problems.reduce((earliest, { since }) => Math.min(earliest, since), now);
    const stored = await listAlertsSince(db, Math.max(0, from - FLAP_MS));
    const matches = matchAlerts(problems, stored);
    const alerts = new Map(stored.map((alert) => [alert.id, alert]));

    const due = dueForDescription(problems, matches, this.#describedAt, now);
    const deploys =
      due.length > 0 ? await listDeployTimes(db, { from: Math.max(0, from - MAX_ROLLOUT_MS), to: now }) : [];
    const saved = new Set(stored);
    let savedAt = performance.now();
    async function saveChanged(): Promise<void> {
      const changed = [...alerts.values()].filter((alert) => !saved.has(alert));
      await records.saveAll(changed.map((alert) => put(ALERT, alert)));
      for (const alert of changed) saved.add(alert);
      savedAt = performance.now();
    }
    const failures: unknown[] = [];
    for (const problem of due) {
      const kind = this.#kinds.get(problem.kind) as AlertKind;
      const to = !problem.end && problem.until >= settledUpTo - STILL_BAD_MS ? readUpTo : problem.until;
      try {
        const options = { db, settings, deploys, to, now: readUpTo };
        const known = matches.get(problem);
        const { finding, firstGroup } =
          this.#describedAhead.get(problem) ?? (await describe(kind, problem, options, !known));
        const alert = nextAlert(known, problem, finding, { kind, settings, alerts, now, firstGroup });
        alerts.set(alert.id, alert);
        this.#describedAt.set(alert.id, now);
      } catch (error) {
        // Evidence that is too much to read must not hold up the other alerts.
        failures.push(error);
      }
      if (performance.now() - savedAt > SAVE_EVERY_MS) await saveChanged();
    }

    const matched = new Set(matches.values());
    for (const alert of stored.filter((one) => one.resolvedAt === null && !matched.has(one))) {
      const kind = this.#kinds.get(alert.kind);
      const reason =
        kind &&
        ((await reasonOfRegrouping(records, alert)) ?? reasonToWithdraw(alert, kind, settings, settledUpTo, downtime));
      if (reason) alerts.set(alert.id, resolveAlert(alert, reason, now));
    }
    await saveChanged();
    this.#describedAt = new Map([...this.#describedAt].filter(([id]) => alerts.get(id)?.resolvedAt === null));
    if (failures.length > 0) throw failures[0];
  }
}
