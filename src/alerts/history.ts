import type { ScopedProblem } from "../detect/problem.ts";
import { HABITS } from "../model/habit.ts";
import { ALL_TIME, floorTo, HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import { put } from "../store/records.ts";
import { listBusyPeriods } from "../store/traffic.ts";
import type { AlertDependencies } from "./dependencies.ts";
import { MINUTE_KINDS } from "./minute-detectors.ts";
import { MinuteRunner } from "./minute-runner.ts";
import { Reconciler } from "./reconciler.ts";
import { detectionSettingsOf } from "./settings.ts";
import { STORE_KINDS, StoreRunner } from "./store-runner.ts";

/** Runs the detectors over everything in the store, on event time, and saves the alerts that they would have raised. */
export async function evaluateHistory(dependencies: AlertDependencies): Promise<void> {
  const { store, config } = dependencies;
  const hours = await listBusyPeriods(store.db, ALL_TIME, HOUR_MS);
  const [first, last] = [hours[0], hours.at(-1)];
  const end = last ? floorTo(last.lastCallAt, MINUTE_MS) + MINUTE_MS : 0;
  // One release may explain several alerts that do not explain each other, so its alerts must be there for them to join.
  const early = STORE_KINDS.filter(({ incident }) => incident?.explainsAnyTime);
  for (const kind of early) await new StoreRunner(dependencies, kind).evaluateHistory(end);
  if (first) {
    const settings = detectionSettingsOf(config);
    const runner = new MinuteRunner(dependencies, { settings, keepsCheckpoints: false }, first.start);
    try {
      const ended: ScopedProblem[][] = [];
      for await (const batch of runner.settleUpTo(end)) ended.push(batch);
      const problems = [...ended.flat(), ...(await runner.openAt(end))];
      await new Reconciler(store, settings, MINUTE_KINDS).reconcile({ problems, now: end });
      await store.records.save(put(HABITS, await runner.listHabits()));
    } finally {
      await runner.close();
    }
  }
  for (const kind of STORE_KINDS.filter((one) => !early.includes(one)))
    await new StoreRunner(dependencies, kind).evaluateHistory(end);
}
