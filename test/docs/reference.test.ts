import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REFERENCE_FOLDER, referencePages } from "../../scripts/reference/pages.ts";

test("the reference pages are what the schemas give: if not, run `npm run docs`", async () => {
  const pages = await referencePages();
  expect(readdirSync(REFERENCE_FOLDER).sort()).toEqual(Object.keys(pages).sort());
  for (const [name, text] of Object.entries(pages)) {
    expect(readFileSync(join(REFERENCE_FOLDER, name), "utf8"), name).toBe(text);
  }
});
