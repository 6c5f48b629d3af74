import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { dashboardFiles } from "./build.ts";

for (const [name, text] of Object.entries(dashboardFiles())) {
  const file = join(import.meta.dirname, "..", name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
