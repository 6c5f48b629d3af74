import type { Runtime } from "../service/runtime.ts";
import { ALL_TIME, floorTo, MINUTE_MS } from "../shared/time.ts";
import { listBusyHours } from "../store/traffic.ts";
import { Judge } from "./judge.ts";
import { Reconciler } from "./reconciler.ts";
import { loadAlertRules } from "./rules.ts";
import { evaluateSourceHistory, findingSources } from "./sources.ts";

/** Runs the detectors over everything in the store, on event time, and saves the alerts that they would have raised. */
export async function evaluateHistory(runtime: Runtime): Promise<void> {
  const { store, config } = runtime;
  const hours = await listBusyHours(store.db, ALL_TIME);
  const [first, last] = [hours[0], hours.at(-1)];
  const end = last ? floorTo(last.lastCallAt, MINUTE_MS) + MINUTE_MS : 0;
  if (first) {
    const rules = loadAlertRules(config);
    const judge = new Judge(store.db, rules, first.start);
    const problems = [...(await judge.settleUpTo(end)), ...(await judge.openAt(end))];
    await new Reconciler(store, rules).reconcile({ problems, settledUpTo: end, readUpTo: end, now: end });
  }
  for (const source of findingSources(runtime)) await evaluateSourceHistory(store, source, end);
}
