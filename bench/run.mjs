// Runs the named benchmarks, or all of them, each in a process of its own: npm run bench -- intake replay
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

const SUFFIX = ".bench.mjs";
const all = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const asked = process.argv.slice(2);
const unknown = asked.filter((name) => !all.includes(name));
if (unknown.length > 0) {
  console.error(`No benchmark is named ${unknown.join(" or ")}. There are: ${all.join(", ")}.`);
  process.exit(1);
}

for (const name of asked.length > 0 ? asked : all) {
  console.log(`\n== ${name}`);
  const { status } = spawnSync(process.execPath, [join(import.meta.dirname, name + SUFFIX)], { stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
}
