import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { labelRegression } from "../../src/alerts/kinds/label-regression.ts";
import { type StoreKind, StoreRunner } from "../../src/alerts/store-runner.ts";
import { ALERT } from "../../src/model/alert.ts";
import { HOUR_MS, iso, MINUTE_MS } from "../../src/shared/time.ts";
import { runCli } from "../support/cli.ts";
import { START, scratchFolder, testRuntime } from "../support/runtime.ts";

const TIMEOUT = { status: "error", error: { class: "Timeout", message: "no answer" } };
const HIDDEN = { result: "Error: ENOENT: no such file or directory, open 'a'" };

/** Five hours of sessions with one call each, a tenth of them on Windows. `change` holds from the fourth hour. */
function sessions(service: string, usual: object, change: (session: number, isWindows: boolean) => object | false) {
  return Array.from({ length: 1500 }, (_, session) => {
    const isWindows = session % 10 === 0;
    return {
      ...{ id: "1", service, sessionId: `${service}-${session}`, tool: "grep", model: "a", status: "ok" },
      time: iso(START + (session / 5) * MINUTE_MS),
      labels: { os: isWindows ? "windows" : "linux" },
      ...usual,
      ...(session >= 900 && change(session, isWindows)),
    };
  });
}

test("a replay blames a label's value for its own fault, and a release for the release's", async () => {
  const events = [
    ...sessions("unversioned", {}, (_, isWindows) => isWindows && TIMEOUT),
    ...sessions(
      "released",
      { harnessVersion: "1.0" },
      (session, isWindows) => session % 20 < 10 && { harnessVersion: "1.1", ...(isWindows && HIDDEN) },
    ),
  ];
  const folder = scratchFolder();
  const [file, config] = [join(folder, "events.jsonl"), join(folder, "settings.yaml")];
  writeFileSync(file, events.map((event) => JSON.stringify(event)).join("\n"));
  writeFileSync(config, "releases: { labels: [os] }");
  const { alerts } = JSON.parse((await runCli(["replay", file, "--config", config, "--json"])).stdout);
  const windows = { dimension: "os", value: "windows" };

  const labelAlerts = alerts.filter(({ kind }) => kind === "label_regression");
  expect(labelAlerts).toMatchObject([
    { service: "unversioned", errorClass: "Timeout", suspects: [windows], resolvedAt: null },
  ]);
  const ofFault = alerts.filter(({ service }) => service === "unversioned");
  expect(ofFault.length).toBeGreaterThan(1);
  expect(new Set(ofFault.map(({ incidentId }) => incidentId)).size).toBe(1);

  expect(alerts.filter(({ kind }) => kind === "release_regression")).toMatchObject([
    {
      service: "released",
      title: expect.stringContaining("(hidden failures)"),
      summary: expect.stringContaining("All of the failures were hidden"),
    },
  ]);
});

test("a label's alert outlasts a restart, and ends once its fault has", async () => {
  const runtime = await testRuntime({ now: START + 5 * HOUR_MS, settings: { releases: { labels: ["os"] } } });
  /** Each time as a new process would. */
  async function alertsAfter(hours: number, events: ReturnType<typeof sessions>) {
    runtime.time.now = START + (hours + 5) * HOUR_MS;
    const later = events.map((event) => ({
      ...event,
      sessionId: `${hours}-${event.sessionId}`,
      time: iso(Date.parse(event.time) + hours * HOUR_MS),
    }));
    await runtime.send(later);
    await runtime.store.rollups.refresh();
    await new StoreRunner(runtime, labelRegression as StoreKind).evaluate(runtime.time.now);
    return runtime.store.records.list(ALERT);
  }
  const broken = sessions("a", {}, (_, isWindows) => isWindows && TIMEOUT);
  const [opened] = await alertsAfter(0, broken);
  expect(opened).toMatchObject({ subject: "os=windows Timeout", resolvedAt: null });
  expect(await alertsAfter(7, broken.slice(900))).toMatchObject([{ id: opened.id, resolvedAt: null }]);
  expect(await alertsAfter(15, broken.slice(0, 900))).toMatchObject([
    { id: opened.id, resolvedAt: expect.any(String) },
  ]);
});
