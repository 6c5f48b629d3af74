import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const folder = join(import.meta.dirname, "../../src/web");
const sources = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".tsx"))
  .map((name) => ({ name, text: readFileSync(join(folder, name), "utf8") }));

test("whatever sends a change is kept from a read token", () => {
  const changing = sources.filter(({ text }) => text.includes("useChange()"));
  expect(changing.length).toBeGreaterThan(0);
  expect(changing.filter(({ text }) => !text.includes("<AdminOnly>")).map(({ name }) => name)).toEqual([]);
});
