import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

export const DASHBOARDS = join(import.meta.dirname, "../../dashboards");

/** The dashboards as Grafana would load them. */
export function boardsOf(source: string) {
  return readdirSync(join(DASHBOARDS, source)).map((file) => ({
    name: basename(file, ".json"),
    ...JSON.parse(readFileSync(join(DASHBOARDS, source, file), "utf8")),
  }));
}
