import { HABITS } from "../model/habit.ts";
import { ALL_TIME, floorTo, MINUTE_MS } from "../shared/time.ts";
import { put } from "../store/records.ts";
import { listBusyHours } from "../store/traffic.ts";
import type { AlertDependencies } from "./dependencies.ts";
import { MINUTE_KINDS, MinuteRunner } from "./minute-runner.ts";
import { Reconciler } from "./reconciler.ts";
import { detectionSettingsOf } from "./settings.ts";
import { STORE_KINDS, StoreRunner } from "./store-runner.ts";

/** Runs the detectors over everything in the store, on event time, and saves the alerts that they would have raised. */
export async function evaluateHistory(dependencies: AlertDependencies): Promise<void> {
  const { store, config } = dependencies;
  const hours = await listBusyHours(store.db, ALL_TIME);
  const [first, last] = [hours[0], hours.at(-1)];
  const end = last ? floorTo(last.lastCallAt, MINUTE_MS) + MINUTE_MS : 0;
  // One release may explain several alerts that do not explain each other, so its alerts must be there for them to join.
  const early = STORE_KINDS.filter(({ incident }) => incident?.explainsAnyTime);
  for (const kind of early) await new StoreRunner(dependencies, kind).evaluateHistory(end);
  if (first) {
    const settings = detectionSettingsOf(config);
    const runner = new MinuteRunner(store.db, settings, first.start);
    const problems = [...(await runner.settleUpTo(end)), ...(await runner.openAt(end))];
    await new Reconciler(store, settings, MINUTE_KINDS).reconcile({ problems, now: end });
    await store.records.save(put(HABITS, runner.listHabits()));
  }
  for (const kind of STORE_KINDS.filter((one) => !early.includes(one)))
    await new StoreRunner(dependencies, kind).evaluateHistory(end);
}
