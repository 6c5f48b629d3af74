import type { Alert } from "../../src/model/alert.ts";
import { ALL_TIME, iso } from "../../src/shared/time.ts";
import { listGroups } from "../../src/store/groups.ts";
import { anAlert } from "./example-alert.ts";
import type { outbound } from "./outbound.ts";

/** Calls of one tool, a second apart and ending at `end`, of which every `every`th hits a bug, or would if it were not fixed. */
export function editCalls(
  end: number,
  {
    calls = 300,
    every = 5,
    isFixed = false,
    harnessVersion = "1.4.2",
    tool = "edit_file",
    message = "Cannot read properties of undefined (reading 'hunks')",
  } = {},
) {
  return Array.from({ length: calls }, (_, n) => ({
    id: `${tool}-${harnessVersion}-${end}-${n}`,
    time: iso(end - (calls - n) * 1000),
    sessionId: `session-${harnessVersion}-${end}-${n % 61}`,
    tool,
    model: "model-a",
    harnessVersion,
    ...(n % every === every - 1
      ? {
          status: isFixed ? "ok" : "error",
          arguments: { path: `src/cart-${n}.ts`, edits: [] },
          error: {
            type: "TypeError",
            message,
            stack: `TypeError: ${message}\n    at applyEdit (src/tools/edit.ts:88:17)`,
          },
        }
      : { status: "ok", arguments: { path: `src/shop-${n}.ts`, edits: [{ line: n }] } }),
  }));
}

/** Stores a burst of a bug, and the alert that a detector would raise for it. Gives the group's id. */
export async function raiseBug(
  { runtime, time, raise }: Awaited<ReturnType<typeof outbound>>,
  traffic: Parameters<typeof editCalls>[1] = {},
  fields: Partial<Alert> = {},
) {
  const { tool = "edit_file" } = traffic;
  await runtime.send(editCalls(time.now, traffic));
  const groups = await listGroups(runtime.store.db, { ...ALL_TIME, tool });
  await raise(
    anAlert({ id: tool, kind: "unknown_error_rate", errorClass: "Unknown", tool, groups, ...fields }, time.now),
  );
  return groups[0]?.id ?? "";
}
