import type { ScopedProblem } from "../detect/problem.ts";
import { HABITS } from "../model/habit.ts";
import { sumOf } from "../shared/group-by.ts";
import { serial } from "../shared/serial.ts";
import { ALL_TIME, floorTo, HOUR_MS } from "../shared/time.ts";
import { put } from "../store/records.ts";
import { countLateCalls, listBusyPeriods } from "../store/traffic.ts";
import type { AlertDependencies } from "./dependencies.ts";
import { MinuteRunner } from "./minute-runner.ts";
import { detectionSettingsOf } from "./settings.ts";

/** With more calls, a thread for the detectors saves more than it costs to start. */
const MAX_CALLS_ON_THIS_THREAD = 150_000;
/** A file that is in order of time still has a long call after some that began later. */
const DISORDER_MS = HOUR_MS;

/** The minute detectors' pass over all that is stored. It can begin while events are still being stored. */
export class MinuteHistory {
  readonly #dependencies: AlertDependencies;
  readonly #inTurn = serial();
  #pass: { runner: MinuteRunner; mark: number; ended: ScopedProblem[][] } | undefined;
  #mayGoAhead = true;

  constructor(dependencies: AlertDependencies) {
    this.#dependencies = dependencies;
  }

  /** Evaluates what lies well before this time. If a call is later written there, that work is dropped. */
  goAhead(time: number): Promise<void> {
    return this.#inTurn(async () => {
      try {
        await this.#dropIfOvertaken();
        if (this.#mayGoAhead) await this.#settleUpTo(floorTo(time - DISORDER_MS, HOUR_MS), () => undefined);
      } catch {
        // `finish` starts again, and reports a fault that lasts.
        await this.#drop();
      }
    });
  }

  /** Gives every problem, and saves the habits. `onEnded` hears of those that have ended as soon as they are known. */
  finish(end: number, onEnded: (problems: readonly ScopedProblem[]) => void): Promise<ScopedProblem[]> {
    return this.#inTurn(async () => {
      try {
        await this.#dropIfOvertaken();
        // Minutes after the last call are no part of the history.
        if (this.#pass && this.#pass.runner.cursor > end) await this.#drop();
        for (const batch of this.#pass?.ended ?? []) onEnded(batch);
        await this.#settleUpTo(end, onEnded);
        if (!this.#pass) return [];
        const { runner, ended } = this.#pass;
        await this.#dependencies.store.records.save(put(HABITS, await runner.listHabits()));
        return [...ended.flat(), ...(await runner.openAt(end))];
      } finally {
        await this.#drop();
      }
    });
  }

  close(): Promise<void> {
    this.#mayGoAhead = false;
    return this.#inTurn(() => this.#drop());
  }

  async #drop(): Promise<void> {
    const pass = this.#pass;
    [this.#pass, this.#mayGoAhead] = [undefined, false];
    await pass?.runner.close();
  }

  async #dropIfOvertaken(): Promise<void> {
    if (!this.#pass) return;
    const { db } = this.#dependencies.store;
    const [{ runner, mark }, settledAt] = [this.#pass, await db.settledAt()];
    const { changedFrom } = await countLateCalls(db, { mark, evaluatedUpTo: 0, recentFrom: 0 });
    this.#pass.mark = settledAt;
    if (changedFrom < runner.cursor) await this.#drop();
  }

  async #settleUpTo(to: number, onEnded: (problems: readonly ScopedProblem[]) => void): Promise<void> {
    if (!this.#pass) {
      const { store, config } = this.#dependencies;
      const mark = await store.db.settledAt();
      const hours = await listBusyPeriods(store.db, ALL_TIME, HOUR_MS);
      if (!hours[0] || hours[0].start >= to) return;
      const hasOwnThread = sumOf(hours, ({ calls }) => calls) > MAX_CALLS_ON_THIS_THREAD;
      const options = { settings: detectionSettingsOf(config), keepsCheckpoints: false, hasOwnThread };
      this.#pass = { runner: new MinuteRunner(this.#dependencies, options, hours[0].start), mark, ended: [] };
    }
    for await (const batch of this.#pass.runner.settleUpTo(to)) {
      this.#pass.ended.push(batch);
      onEnded(batch);
    }
  }
}
