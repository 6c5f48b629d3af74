import { spawnSync } from "node:child_process";

/** The path of an outside program. Without it the tests that need it are skipped loudly, and fail in CI. */
export function findProgram(...names: string[]) {
  const paths = names.map((name) =>
    spawnSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).stdout.trim(),
  );
  const path = paths.find(Boolean);
  if (path) return path;
  if (process.env.CI === "true")
    throw new Error(`${names[0]} is not installed, and CI must run the tests that need it`);
  process.stderr.write(`\nSKIPPED: the tests that need ${names[0]}, which is not on the PATH\n`);
  return undefined;
}
