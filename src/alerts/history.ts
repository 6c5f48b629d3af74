import type { ScopedProblem } from "../detect/problem.ts";
import { HABITS } from "../model/habit.ts";
import { allEnded } from "../shared/all-ended.ts";
import { sumOf } from "../shared/group-by.ts";
import { ALL_TIME, floorTo, HOUR_MS, MINUTE_MS } from "../shared/time.ts";
import { put } from "../store/records.ts";
import { type BusyPeriod, listBusyPeriods } from "../store/traffic.ts";
import type { AlertDependencies } from "./dependencies.ts";
import { MINUTE_KINDS } from "./minute-detectors.ts";
import { MinuteRunner } from "./minute-runner.ts";
import { Reconciler } from "./reconciler.ts";
import { detectionSettingsOf } from "./settings.ts";
import { STORE_KINDS, type StoreKind, StoreRunner } from "./store-runner.ts";

/** With more calls, a thread for the detectors saves more than it costs to start. */
const MAX_CALLS_ON_THIS_THREAD = 300_000;

/** Runs the detectors over everything in the store, on event time, and saves the alerts that they would have raised. */
export async function evaluateHistory(dependencies: AlertDependencies): Promise<void> {
  const { store, config } = dependencies;
  const hours = await listBusyPeriods(store.db, ALL_TIME, HOUR_MS);
  const last = hours.at(-1);
  const end = last ? floorTo(last.lastCallAt, MINUTE_MS) + MINUTE_MS : 0;
  async function evaluateEach(kinds: readonly StoreKind[]): Promise<void> {
    for (const kind of kinds) await new StoreRunner(dependencies, kind).evaluateHistory(end);
  }
  // One release may explain several alerts that do not explain each other, so its alerts must be there for them to join.
  const early = STORE_KINDS.filter(({ incident }) => incident?.explainsAnyTime);
  const reconciler = new Reconciler(store, detectionSettingsOf(config), MINUTE_KINDS);
  const [, problems] = await allEnded([evaluateEach(early), findProblems(dependencies, reconciler, hours, end)]);
  if (last) await reconciler.reconcile({ problems, now: end });
  await evaluateEach(STORE_KINDS.filter((one) => !early.includes(one)));
}

/** Those of the minute detectors. The store reads the evidence of one that has ended while they go on. */
async function findProblems(
  dependencies: AlertDependencies,
  reconciler: Reconciler,
  hours: readonly BusyPeriod[],
  end: number,
): Promise<ScopedProblem[]> {
  if (!hours[0]) return [];
  const settings = detectionSettingsOf(dependencies.config);
  const hasOwnThread = sumOf(hours, ({ calls }) => calls) > MAX_CALLS_ON_THIS_THREAD;
  const runner = new MinuteRunner(dependencies, { settings, keepsCheckpoints: false, hasOwnThread }, hours[0].start);
  const ended: ScopedProblem[][] = [];
  let describing = Promise.resolve();
  try {
    for await (const batch of runner.settleUpTo(end)) {
      ended.push(batch);
      describing = describing.then(() => reconciler.describeAhead(batch, end));
    }
    await dependencies.store.records.save(put(HABITS, await runner.listHabits()));
    return [...ended.flat(), ...(await runner.openAt(end))];
  } finally {
    await allEnded([runner.close(), describing]);
  }
}
