// Lets `npm start` and `npm test` work alone on a fresh clone: installs and builds whatever is missing or stale.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./run.mjs";

const changedAt = (...path) => statSync(join(root, ...path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

// A packed copy has no source and comes built.
if (existsSync(join(root, "src"))) {
  if (!existsSync(join(root, "node_modules", ".bin", "tsc"))) {
    // A global install passes its own settings down, and they would send these packages elsewhere.
    run("npm", ["ci", "--include=dev", "--ignore-scripts", "--global=false", "--prefix", root]);
  }
  const builtAt = changedAt("dist", "config.schema.json");
  const sources = readdirSync(join(root, "src"), { recursive: true }).filter((file) => !/\bdist\b/.test(file));
  if (sources.some((file) => /\.\w+$/.test(file) && changedAt("src", file) > builtAt)) {
    run(process.execPath, ["scripts/build.mjs"]);
  }
}
