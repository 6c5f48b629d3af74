import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { iso, MINUTE_MS } from "../../src/shared/time.ts";
import { runCli } from "../support/cli.ts";
import { START, scratchFolder } from "../support/runtime.ts";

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
