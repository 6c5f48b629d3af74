import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dashboardFiles } from "../../dashboards/source/build.ts";
import { boardsOf, DASHBOARDS } from "./boards.ts";

test("the dashboards are what their source gives: if not, run `npm run dashboards`", () => {
  const files = dashboardFiles();
  for (const [name, text] of Object.entries(files))
    expect(readFileSync(join(DASHBOARDS, name), "utf8"), name).toBe(text);
  expect([...boardsOf("clickhouse"), ...boardsOf("prometheus")]).toHaveLength(Object.keys(files).length);
});

test("no panel lies on another or hangs over the edge", () => {
  for (const { name, panels } of [...boardsOf("clickhouse"), ...boardsOf("prometheus")]) {
    const cells = panels.flatMap(({ gridPos: { x, y, w, h } }: Record<string, Record<string, number>>) => {
      expect(x + w, name).toBeLessThanOrEqual(24);
      return Array.from({ length: w * h }, (_, n) => `${x + (n % w)} ${y + Math.floor(n / w)}`);
    });
    expect(new Set(cells).size, name).toBe(cells.length);
  }
});
