import { expect, test } from "vitest";
import { iso } from "../../src/shared/time.ts";
import { RELEASES_SHOWN, withNewestShown } from "../../src/web/pages/reasoning/release-order.ts";

test("a table that is cut shows the worst release and the newest, and loses none", () => {
  const rows = Array.from({ length: 40 }, (_, n) => ({ n, firstCallAt: iso(n * 1000) }));
  const ordered = withNewestShown(rows);
  expect(ordered.slice(0, RELEASES_SHOWN)).toEqual(expect.arrayContaining([rows[0], rows[39]]));
  expect(ordered.toSorted((a, b) => a.n - b.n)).toEqual(rows);
});
