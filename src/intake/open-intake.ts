import type { Logger } from "pino";
import { Counter, type Registry } from "prom-client";
import { habitRulesOf } from "../classify/habit-rules.ts";
import { loadRules } from "../classify/load-rules.ts";
import type { Clock } from "../shared/time.ts";
import type { RowSink } from "../store/encode-rows.ts";
import { RECLASSIFY_REQUESTS } from "../store/groups-state.ts";
import type { SetAside } from "../store/refused-events.ts";
import type { Store } from "../store/store.ts";
import type { DrafterSetup } from "./draft/drafter.ts";
import { openFailureGroups } from "./failure-groups.ts";
import { Intake } from "./intake.ts";
import { IntakeWarnings } from "./intake-warnings.ts";
import { type DistinctNames, NameLimits } from "./name-limits.ts";
import type { Redact } from "./redact.ts";
import type { RowSettings } from "./row-parts.ts";
import { TaskRunner } from "./threads/task-runner.ts";

export interface IntakeDependencies {
  config: RowSettings & { distinctNames: DistinctNames };
  store: Store;
  redact: Redact;
  hashKey: string;
  sink: RowSink;
  setAside: SetAside;
  onTurnedAway(size: number): void;
  clock: Clock;
  log: Logger;
  metrics: Registry;
}

/** Reads the rule files. Throws a UserError that names the place of a fault in them. */
export function drafterSetup(config: RowSettings, hashKey: string): DrafterSetup {
  const { rules, expectedClasses, hiddenFailures, maxGroups, folder, captureArguments, redaction } = config;
  const { url, sampleRate, dailyCap, judgeImports } = config.satisfaction;
  return {
    // The whole configuration holds secrets, and values that cannot be handed to a thread.
    config: {
      ...{ rules, expectedClasses, hiddenFailures, maxGroups, folder, captureArguments, redaction },
      satisfaction: { url, sampleRate, dailyCap, judgeImports },
    },
    hashKey,
    rules: loadRules(config).map(({ matches: _, ...written }) => written),
    habitRules: habitRulesOf(config),
  };
}

export async function openIntake(dependencies: IntakeDependencies): Promise<Intake> {
  const { config, store, redact, hashKey, log, metrics } = dependencies;
  const latestRequest = async (): Promise<string | undefined> =>
    (await store.records.list(RECLASSIFY_REQUESTS, { activeOnly: true, limit: 1 }))[0]?.id;
  let rulesReadFor = await latestRequest();

  const failures = new Counter({
    name: "toolnines_worker_failures_total",
    help: "Tasks of intake on which a worker thread ended, hung or threw",
    registers: [metrics],
  });
  const runner = new TaskRunner(drafterSetup(config, hashKey), {
    onFailure(failure) {
      failures.inc();
      log.error({ reason: redact(failure.message) }, "a worker thread failed");
    },
  });
  const warnings = new IntakeWarnings(store.records, dependencies);
  await warnings.load();

  return new Intake({
    ...dependencies,
    db: store.db,
    names: new NameLimits(config.distinctNames),
    groups: await openFailureGroups(store, redact, config.maxGroups),
    runner,
    warnings,
    async changedSetup() {
      const request = await latestRequest();
      if (request === rulesReadFor) return undefined;
      // Set first, so that a faulty file is reported once and the old rules stay.
      rulesReadFor = request;
      return drafterSetup(config, hashKey);
    },
  });
}
