import { chmodSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./run.mjs";

const tool = (name) => join(root, "node_modules", ".bin", name);
const dist = join(root, "dist");

rmSync(dist, { recursive: true, force: true });
run(tool("tsc"), []);
chmodSync(join(dist, "cli", "main.js"), 0o755);
if (existsSync(join(root, "src", "web", "index.html"))) run(tool("vite"), ["build", "src/web", "--logLevel", "warn"]);

// Written last: its age tells ensure-built.mjs when the last whole build ended.
const { configJsonSchema } = await import("../dist/config/config.js");
writeFileSync(join(dist, "config.schema.json"), `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
