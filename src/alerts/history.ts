import type { ScopedProblem } from "../detect/problem.ts";
import { allEnded } from "../shared/all-ended.ts";
import { floorTo, MINUTE_MS } from "../shared/time.ts";
import { endOfEvents } from "../store/latest-event.ts";
import type { AlertDependencies } from "./dependencies.ts";
import { MINUTE_KINDS } from "./minute-detectors.ts";
import { MinuteHistory } from "./minute-history.ts";
import { Reconciler } from "./reconciler.ts";
import { detectionSettingsOf } from "./settings.ts";
import { STORE_KINDS, type StoreKind, StoreRunner } from "./store-runner.ts";

/** Runs the detectors over everything in the store, on event time, and saves the alerts that they would have raised. */
export async function evaluateHistory(
  dependencies: AlertDependencies,
  minutes = new MinuteHistory(dependencies),
): Promise<void> {
  const { store, config } = dependencies;
  const lastCallAt = (await endOfEvents(store.db, "tool_calls")) - 1;
  const end = lastCallAt > 0 ? floorTo(lastCallAt, MINUTE_MS) + MINUTE_MS : 0;
  const reconciler = new Reconciler(store, detectionSettingsOf(config), MINUTE_KINDS);
  async function evaluateEach(kinds: readonly StoreKind[]): Promise<void> {
    for (const kind of kinds) await new StoreRunner(dependencies, kind).evaluateHistory(end);
  }
  // The store reads the evidence of the problems that have ended while the detectors go on.
  let describing = Promise.resolve();
  const describe = (ended: readonly ScopedProblem[]): void => {
    describing = describing.then(() => reconciler.describeAhead(ended, end));
  };

  // One release may explain several alerts that do not explain each other, so its alerts must be there for them to join.
  const early = STORE_KINDS.filter(({ incident }) => incident?.explainsAnyTime);
  const [, problems] = await allEnded([evaluateEach(early), minutes.finish(end, describe).finally(() => describing)]);
  if (end > 0) await reconciler.reconcile({ problems, now: end });
  await evaluateEach(STORE_KINDS.filter((one) => !early.includes(one)));
}
