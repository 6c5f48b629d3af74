import type { AlertRules } from "../detect/settings.ts";
import type { Runtime } from "../service/runtime.ts";
import { floorTo, HOUR_MS, MINUTE_MS, SECOND_MS } from "../shared/time.ts";
import { put } from "../store/records.ts";
import { countLateCalls, listBusyHours } from "../store/traffic.ts";
import { CHECKPOINT, CHECKPOINT_ID, type Checkpoint, isUsable } from "./checkpoint.ts";
import { Judge } from "./judge.ts";
import { Reconciler } from "./reconciler.ts";
import { loadAlertRules } from "./rules.ts";
import { newWatch, noteEvaluation, RELEARNED_MS, WATCH, WATCH_ID, WATCH_SAVED_EVERY_MS, type Watch } from "./watch.ts";

/** Bounds how long live alerts wait for history to be learned again. */
const MOST_CALLS_RELEARNED = 20_000_000;
/** Stragglers from before the checkpoint are learned once they are this share of all calls. An import always is. */
const UNLEARNED_SHARE = 0.005;
/** An import is left to finish before history is learned again, though not for longer than this. */
const LONGEST_IMPORT_WAIT_MS = 10 * MINUTE_MS;
/** After judging calls again, the evaluator rests from that for this long per call: about a twentieth of its time. */
const REST_MS_PER_CALL = 0.1;
/** A sender's clock may be a little ahead. */
const CLOCK_SKEW_MS = 5 * SECOND_MS;

/** The live evaluation. All that it must remember is in the store, so another process can take over at any time. */
export class Evaluator {
  readonly #runtime: Runtime;
  readonly #rules: AlertRules;
  readonly #reconciler: Reconciler;
  #judge: Judge | undefined;
  #savedCheckpoint: Checkpoint | undefined;
  #watch: Watch | undefined;
  #watchSavedAt = 0;
  #hasLateCalls = false;
  #unlearnedSince: number | undefined;
  #restsUntil = 0;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#rules = loadAlertRules(runtime.config);
    this.#reconciler = new Reconciler(runtime.store, this.#rules);
  }

  async evaluate(now: number): Promise<void> {
    try {
      await this.#evaluate(now);
    } catch (error) {
      // Problems may have ended without being saved. Judging again from the checkpoint finds them.
      this.#judge = undefined;
      throw error;
    }
  }

  async #evaluate(now: number): Promise<void> {
    const { db, records } = this.#runtime.store;
    const complete = Math.min(now, await this.#runtime.completeUpTo());
    const mark = await db.settledAt();
    const stored = this.#watch ?? (await records.get(WATCH, WATCH_ID)) ?? newWatch(now, mark);
    const watch = noteEvaluation(stored, now);
    if (complete === 0) {
      this.#watch = watch;
      return;
    }

    const settledUpTo = floorTo(complete - this.#rules.latenessSeconds * SECOND_MS, MINUTE_MS);
    const kept = this.#judge ?? (await this.#resume(settledUpTo));
    const judge =
      (kept && (await this.#allowForLateCalls(kept, watch, now))) ?? (await this.#relearn(watch, settledUpTo));
    this.#judge = judge;
    const callsBefore = judge.calls;
    const ended = await judge.settleUpTo(settledUpTo, watch.downtime);
    if (judge !== kept) this.#restsUntil = now + REST_MS_PER_CALL * (judge.calls - callsBefore);
    const readUpTo = complete + CLOCK_SKEW_MS;
    const problems = [...ended, ...(await judge.openAt(readUpTo))];
    await this.#reconciler.reconcile({ problems, settledUpTo: judge.cursor, readUpTo, now: complete });

    this.#watch = { ...watch, mark };
    const { checkpoint } = judge;
    const hasMoved = checkpoint !== this.#savedCheckpoint;
    if (!hasMoved && Math.abs(now - this.#watchSavedAt) < WATCH_SAVED_EVERY_MS) return;
    await records.save(put(WATCH, this.#watch), ...(hasMoved ? [put(CHECKPOINT, checkpoint)] : []));
    [this.#savedCheckpoint, this.#watchSavedAt] = [checkpoint, now];
  }

  async #resume(settledUpTo: number): Promise<Judge | undefined> {
    const { db, records } = this.#runtime.store;
    const checkpoint = await records.get(CHECKPOINT, CHECKPOINT_ID);
    // One from the future was made under a clock that was wrong.
    if (!checkpoint || !isUsable(checkpoint) || checkpoint.cursor > this.#runtime.clock()) return undefined;
    if (checkpoint.cursor < settledUpTo - RELEARNED_MS) return undefined;
    this.#savedCheckpoint = checkpoint;
    return new Judge(db, this.#rules, checkpoint);
  }

  /** The judge to go on with: this one, one set back to its checkpoint, or none if history must be learned again. */
  async #allowForLateCalls(judge: Judge, watch: Watch, now: number): Promise<Judge | undefined> {
    const { db } = this.#runtime.store;
    if (judge.cursor > now + HOUR_MS) return undefined;
    const late = await countLateCalls(db, {
      mark: watch.mark,
      judgedUpTo: judge.cursor,
      recentFrom: judge.checkpoint.cursor,
    });
    // To the old baselines, failures that have moved to another class would be a rise in that class.
    if (late.corrected > 0) return undefined;
    watch.unlearned += late.old;
    watch.hasUnlearnedImport ||= late.oldBackfill > 0;
    this.#hasLateCalls ||= late.recent > 0;
    if (now < this.#restsUntil) return judge;

    if (watch.hasUnlearnedImport || watch.unlearned > UNLEARNED_SHARE * judge.calls) {
      this.#unlearnedSince ??= now;
      if (late.old === 0 || judge.calls === 0 || now - this.#unlearnedSince >= LONGEST_IMPORT_WAIT_MS) return undefined;
    }
    if (!this.#hasLateCalls) return judge;
    this.#hasLateCalls = false;
    return new Judge(db, this.#rules, judge.checkpoint);
  }

  async #relearn(watch: Watch, settledUpTo: number): Promise<Judge> {
    const { db } = this.#runtime.store;
    const hours = await listBusyHours(db, { from: Math.max(0, settledUpTo - RELEARNED_MS), to: settledUpTo });
    let [start, calls] = [settledUpTo - HOUR_MS, 0];
    for (const hour of hours.reverse()) {
      if (calls > MOST_CALLS_RELEARNED) break;
      [start, calls] = [Math.min(start, hour.start), calls + hour.calls];
    }
    Object.assign(watch, { unlearned: 0, hasUnlearnedImport: false });
    [this.#hasLateCalls, this.#unlearnedSince] = [false, undefined];
    return new Judge(db, this.#rules, start);
  }
}
