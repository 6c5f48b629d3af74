import { expect, test } from "vitest";
import { HOUR_MS, MINUTE_MS } from "../../src/shared/time.ts";
import { planEvidence, readEvidence } from "../../src/store/alert-evidence.ts";
import { START, testRuntime } from "../support/runtime.ts";

const minute = (number: number) => START + number * MINUTE_MS;

test("a busy tool's evidence is its last bad minutes and those before it began, and a rare tool's is whole", async () => {
  const { store } = await testRuntime({ now: minute(10) });
  // Eight minutes of 260 calls of grep and 26 of fetch. From the fourth to the seventh, a tenth of them fail.
  await store.db.command(
    `INSERT INTO tool_calls (time, receivedAt, sessionId, id, service, environment, model, tool, errorClass)
    SELECT fromUnixTimestamp64Milli({start:Int64} + intDiv(number, 286) * 60000) AS time, time,
      toString(number % 100), toString(number), 'default', 'default', 'm', if(number % 286 < 26, 'fetch', 'grep'),
      if(intDiv(number, 286) BETWEEN 3 AND 6 AND number % 10 = 0, 'Timeout', '')
    FROM numbers(8 * 286)`,
    { start: START },
  );
  await store.rollups.refresh();
  const span = { from: minute(3), to: minute(8) };
  const plan = (selection) =>
    planEvidence(
      store.db,
      { service: "default", environment: "default", failed: { classes: ["Timeout"] }, ...selection },
      span,
      minute(7),
      500,
    );

  const busy = await plan({ tool: "grep" });
  expect(busy).toMatchObject({
    during: { from: minute(5), to: minute(8) },
    before: { from: minute(1), to: minute(3) },
  });
  expect(await readEvidence(store.db, busy)).toMatchObject({
    calls: 780,
    failures: 52,
    whole: { before: { calls: 520, failures: 0 } },
  });
  const rare = await plan({ tool: "fe*", hasPatterns: true });
  expect(rare).toMatchObject({ during: span, before: { from: minute(3) - 6 * HOUR_MS } });
  expect(await readEvidence(store.db, rare)).toMatchObject({ calls: 130, whole: { before: { calls: 78 } } });
});
