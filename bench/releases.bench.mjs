// What judging releases adds to a replay: the same calls with and without versions. node releases.bench.mjs [DAYS]
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DAY_MS, HOUR_MS } from "../dist/shared/time.js";
import { createFleet } from "../dist/simulate/fleet.js";
import { simulate } from "../dist/simulate/traffic.js";
import { CLI, describeRun, measureRun } from "./support/measure-run.mjs";

const DAYS = Number(process.argv[2] ?? 2);
const START = Date.UTC(2026, 0, 5);

// A release a day, which takes four hours to reach everyone. The second makes grep time out.
const releases = Array.from({ length: DAYS + 1 }, (_, day) => ({
  time: START + (day - 1) * DAY_MS + 10 * HOUR_MS,
  harnessVersion: `1.${day}.0`,
  rolloutMs: 4 * HOUR_MS,
}));
const error = { rate: 0.1, class: "Timeout", message: "No answer" };
const incidents = [{ from: 0, harnessVersion: "1.2.0", tool: "grep", error }];
const fleet = createFleet({ sessionsPerMinute: 6, releases, incidents });

const folder = mkdtempSync(join(tmpdir(), "toolnines-bench-"));
try {
  const [plain, versioned] = [join(folder, "plain.jsonl"), join(folder, "versioned.jsonl")];
  const linesOf = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join("");
  for (let from = START; from < START + DAYS * DAY_MS; from += 6 * HOUR_MS) {
    const calls = simulate(fleet, { from, to: from + 6 * HOUR_MS }).filter(({ type }) => type !== "deploy");
    appendFileSync(versioned, linesOf(calls));
    appendFileSync(plain, linesOf(calls.map((call) => ({ ...call, harnessVersion: undefined }))));
  }
  const [without, withVersions] = [plain, versioned].map((file) => measureRun([CLI, "replay", file, "--json"]));
  const report = JSON.parse(withVersions.stdout);
  const ratio = (field) => (withVersions[field] / without[field]).toFixed(2);
  console.log(
    `Replay ${report.events.accepted.toLocaleString("en-US")} calls with no version: ${describeRun(without)}`,
  );
  console.log(`With ${DAYS} releases: ${describeRun(withVersions)}`);
  console.log(`Verdicts: ${report.releases.map(({ version, verdict }) => `${version} ${verdict}`).join(", ")}`);
  console.log(`Ratio: ${ratio("wall")} in time, ${ratio("cpu")} in CPU, ${ratio("megabytes")} in memory`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
