import { spawnSync } from "node:child_process";
import { join } from "node:path";

export const CLI = join(import.meta.dirname, "../../dist/cli/main.js");

const REPORT_USAGE = `
  import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

/** Runs Node with these arguments to its end. */
export function measureRun(args) {
  const began = performance.now();
  const reporter = `data:text/javascript,${encodeURIComponent(REPORT_USAGE)}`;
  const { status, output } = spawnSync(process.execPath, ["--import", reporter, ...args], {
    stdio: ["ignore", "pipe", "inherit", "pipe"],
    maxBuffer: 2 ** 28,
  });
  if (status !== 0) throw new Error(`The run ended with status ${status}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(output[3]);
  const wall = (performance.now() - began) / 1000;
  return { wall, cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024, stdout: output[1] };
}

export const describeRun = ({ wall, cpu, megabytes }) =>
  `${wall.toFixed(1)} s, ${cpu.toFixed(1)} s of CPU, ${megabytes.toFixed(0)} MB`;
