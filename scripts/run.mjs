import { spawnSync } from "node:child_process";
import { join } from "node:path";

export const root = join(import.meta.dirname, "..");

/** Runs a program in the project's root, and ends this script when it fails. */
export function run(program, args, env = {}) {
  // Standard output is left to the command that the user asked for: `npm pack --json` is parsed.
  const { status } = spawnSync(program, args, { cwd: root, stdio: ["ignore", 2, 2], env: { ...process.env, ...env } });
  if (status !== 0) process.exit(status ?? 1);
}
