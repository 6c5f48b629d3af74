import { loadConfig } from "../../config/load.ts";
import type { Event } from "../../events/event.ts";
import type { FormatOptions } from "../../intake/files/format.ts";
import { holdStandardInput } from "../../intake/files/standard-input.ts";
import type { Runtime } from "../../service/runtime.ts";
import { UserError } from "../../shared/errors.ts";
import { plain, tell } from "../output.ts";
import { readAloud } from "../reading.ts";
import { withScratchRuntime } from "../scratch.ts";

const EVENTS_PER_WRITE = 20_000;

export interface FileInput extends FormatOptions {
  paths: readonly string[];
  /** Changes each event on its way in. */
  edit?(event: Event): Event;
}

/** Lends a scratch store that holds the files' events. No detector runs, since no alert is asked for. */
export async function withFiles<Result>(
  config: string | undefined,
  inputs: readonly FileInput[],
  use: (runtime: Runtime, rejected: number) => Promise<Result>,
): Promise<Result> {
  await holdStandardInput(inputs.flatMap(({ paths }) => paths));
  return withScratchRuntime(loadConfig(config), async (runtime) => {
    let rejected = 0;
    async function store(events: readonly Event[]): Promise<void> {
      for (const { index, reason } of await runtime.intake.accept(events)) {
        rejected++;
        tell(plain(`Event ${events[index]?.id} was refused: ${reason}`));
      }
    }
    for (const { paths, edit = (event: Event) => event, ...options } of inputs) {
      const waiting: Event[] = [];
      let accepted = 0;
      for await (const batch of readAloud(paths, undefined, {
        ...options,
        resultRules: runtime.config.hiddenFailures,
      })) {
        for (const event of batch.events) waiting.push(edit(event));
        accepted += batch.events.length;
        rejected += batch.rejected.length;
        if (waiting.length >= EVENTS_PER_WRITE) await store(waiting.splice(0));
      }
      if (accepted === 0) throw new UserError(`There is no valid event in ${paths.join(", ")}.`);
      await store(waiting);
    }
    await runtime.store.rollups.refresh();
    return use(runtime, rejected);
  });
}
