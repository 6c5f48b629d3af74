import type { ScopedProblem } from "../detect/problem.ts";
import { HABITS } from "../model/habit.ts";
import { floorTo, HOUR_MS, MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { put } from "../store/records.ts";
import { countLateCalls, type LateCalls, listBusyPeriods } from "../store/traffic.ts";
import { CHECKPOINT, CHECKPOINT_ID, type Checkpoint, isUsable } from "./checkpoint.ts";
import type { AlertDependencies } from "./dependencies.ts";
import { MINUTE_KINDS } from "./minute-detectors.ts";
import { MinuteRunner } from "./minute-runner.ts";
import {
  newProgress,
  noteEvaluation,
  PROGRESS,
  PROGRESS_ID,
  PROGRESS_SAVED_EVERY_MS,
  type Progress,
  RELEARNED_MS,
} from "./progress.ts";
import { Reconciler } from "./reconciler.ts";
import { type DetectionSettings, detectionSettingsOf } from "./settings.ts";

/** Bounds how long live alerts wait for history to be learned again. */
const MAX_CALLS_RELEARNED = 20_000_000;
/** Stragglers from before the checkpoint are learned once they are this share of all calls. An import always is. */
const UNLEARNED_SHARE = 0.005;
/** An import is left to finish before history is learned again, though not for longer than this. */
const MAX_IMPORT_WAIT_MS = 10 * MINUTE_MS;
/** After evaluating calls again, the evaluator rests from that for this long: about twenty times what it took. */
const REST_MS = { perCall: 0.1, perSeries: 0.5 };
/** A sender's clock may be a little ahead. */
const CLOCK_SKEW_MS = 5 * SECOND_MS;

/** Runs the minute detectors live. All that it must remember is in the store, so another process can take over at any time. */
export class Evaluator {
  readonly #dependencies: AlertDependencies;
  readonly #settings: DetectionSettings;
  readonly #reconciler: Reconciler;
  #runner: MinuteRunner | undefined;
  #savedCheckpoint: Checkpoint | undefined;
  #progress: Progress | undefined;
  #progressSavedAt = 0;
  #hasLateCalls = false;
  #unlearnedSince: number | undefined;
  #restsUntil = 0;

  constructor(dependencies: AlertDependencies) {
    this.#dependencies = dependencies;
    this.#settings = detectionSettingsOf(dependencies.config);
    this.#reconciler = new Reconciler(dependencies.store, this.#settings, MINUTE_KINDS);
  }

  async evaluate(now: number): Promise<void> {
    try {
      await this.#evaluate(now);
    } catch (error) {
      // Problems may have ended without being saved. Evaluating again from the checkpoint finds them.
      await this.close();
      throw error;
    }
  }

  /** Lets go of the detectors' state, and of their thread if they have one. */
  async close(): Promise<void> {
    const runner = this.#runner;
    this.#runner = undefined;
    await runner?.close();
  }

  async #evaluate(now: number): Promise<void> {
    const { db, records } = this.#dependencies.store;
    const complete = Math.min(now, await this.#dependencies.completeUpTo());
    const mark = await db.settledAt();
    const stored = this.#progress ?? (await records.get(PROGRESS, PROGRESS_ID)) ?? newProgress(now, mark);
    const progress = noteEvaluation(stored, now);
    if (complete === 0) {
      this.#progress = progress;
      return;
    }

    const settledUpTo = floorTo(complete - this.#settings.latenessSeconds * SECOND_MS, MINUTE_MS);
    const kept = this.#runner ?? (await this.#resume(settledUpTo));
    const late =
      kept &&
      (await countLateCalls(db, {
        mark: progress.mark,
        evaluatedUpTo: kept.cursor,
        recentFrom: kept.checkpoint.cursor,
      }));
    const runner =
      (kept && late && (await this.#allowForLateCalls(kept, late, progress, now))) ??
      (await this.#relearn(progress, settledUpTo));
    const callsBefore = runner.calls;
    const ended: ScopedProblem[][] = [];
    for await (const batch of runner.settleUpTo(settledUpTo, progress.downtime)) ended.push(batch);
    if (runner !== kept) {
      this.#restsUntil = now + REST_MS.perCall * (runner.calls - callsBefore) + REST_MS.perSeries * runner.series;
    }
    const readUpTo = complete + CLOCK_SKEW_MS;
    const problems = [...ended.flat(), ...(await runner.openAt(readUpTo, late?.changedFrom))];
    await this.#reconciler.reconcile({ problems, settledUpTo: runner.cursor, readUpTo, now: complete });

    this.#progress = { ...progress, mark };
    const { checkpoint } = runner;
    const hasMoved = checkpoint !== this.#savedCheckpoint;
    if (!hasMoved && Math.abs(now - this.#progressSavedAt) < PROGRESS_SAVED_EVERY_MS) return;
    const learned = hasMoved ? [put(CHECKPOINT, checkpoint), put(HABITS, await runner.listHabits())] : [];
    await records.save(put(PROGRESS, this.#progress), ...learned);
    [this.#savedCheckpoint, this.#progressSavedAt] = [checkpoint, now];
  }

  /** The old state goes first, so that two are never held at once. */
  async #startFrom(start: Checkpoint | number): Promise<MinuteRunner> {
    await this.close();
    this.#runner = new MinuteRunner(this.#dependencies, { settings: this.#settings, keepsCheckpoints: true }, start);
    return this.#runner;
  }

  async #resume(settledUpTo: number): Promise<MinuteRunner | undefined> {
    const { records } = this.#dependencies.store;
    const checkpoint = await records.get(CHECKPOINT, CHECKPOINT_ID);
    // One from the future was made under a clock that was wrong.
    if (!checkpoint || !isUsable(checkpoint) || checkpoint.cursor > this.#dependencies.clock()) return undefined;
    if (checkpoint.cursor < settledUpTo - RELEARNED_MS) return undefined;
    this.#savedCheckpoint = checkpoint;
    return this.#startFrom(checkpoint);
  }

  /** The runner to go on with: this one, one set back to its checkpoint, or none if history must be learned again. */
  async #allowForLateCalls(
    runner: MinuteRunner,
    late: LateCalls,
    progress: Progress,
    now: number,
  ): Promise<MinuteRunner | undefined> {
    if (runner.cursor > now + HOUR_MS) return undefined;
    // To the old baselines, failures that have moved to another class would be a rise in that class.
    if (late.corrected > 0) return undefined;
    progress.unlearned += late.old;
    progress.hasUnlearnedImport ||= late.oldBackfill > 0;
    this.#hasLateCalls ||= late.recent > 0;
    if (now < this.#restsUntil) return runner;

    if (progress.hasUnlearnedImport || progress.unlearned > UNLEARNED_SHARE * runner.calls) {
      this.#unlearnedSince ??= now;
      if (late.old === 0 || runner.calls === 0 || now - this.#unlearnedSince >= MAX_IMPORT_WAIT_MS) return undefined;
    }
    if (!this.#hasLateCalls) return runner;
    this.#hasLateCalls = false;
    return this.#startFrom(runner.checkpoint);
  }

  async #relearn(progress: Progress, settledUpTo: number): Promise<MinuteRunner> {
    const { db } = this.#dependencies.store;
    const hours = await listBusyPeriods(
      db,
      { from: Math.max(0, settledUpTo - RELEARNED_MS), to: settledUpTo },
      HOUR_MS,
    );
    let [start, calls] = [settledUpTo - HOUR_MS, 0];
    for (const hour of hours.reverse()) {
      if (calls > MAX_CALLS_RELEARNED) break;
      [start, calls] = [Math.min(start, hour.start), calls + hour.calls];
    }
    Object.assign(progress, { unlearned: 0, hasUnlearnedImport: false });
    [this.#hasLateCalls, this.#unlearnedSince] = [false, undefined];
    return this.#startFrom(start);
  }
}
