import { expect, test } from "vitest";
import type { Repair } from "../../src/model/repair.ts";
import { originalOf, withOriginalNoted } from "../../src/repair/other-forms.ts";
import { iso } from "../../src/shared/time.ts";
import { START } from "../support/example-alert.ts";
import { aRepair } from "../support/example-repair.ts";

const verification = { closedAt: iso(START), verifiedAt: iso(START), calls: 9, failures: 0, expected: 5, summary: "" };
const verified = { state: "verified", verification } as const;
const recurred = (at: number) => ({ history: [{ at: iso(at), event: "recurred", text: "", url: null }] });

test.each<[string, Partial<Repair>, Partial<Repair>, boolean]>([
  ["was reopened for it", {}, {}, true],
  ["was reopened for another group", { otherGroupIds: ["g3"] }, {}, false],
  ["is its own", { id: "g2" }, {}, false],
  ["has since been verified", verified, recurred(START - 1), true],
  ["was verified before this came back", verified, recurred(START + 1), false],
  ["was declined", { state: "declined" }, {}, false],
])("whether a group belongs to a repair that %s", (_, original, own, expected) => {
  const repairs = [aRepair({ otherGroupIds: ["g2"], ...original })];
  expect(originalOf(aRepair({ id: "g2", ...own }), repairs) !== undefined).toBe(expected);
});

test("that it is the same fault is said once", () => {
  const repairs = [aRepair({ otherGroupIds: ["g2"] })];
  const noted = withOriginalNoted(withOriginalNoted(aRepair({ id: "g2" }), repairs, START), repairs, START);
  expect(noted.history.map(({ event }) => event)).toEqual(["opened", "duplicate"]);
});
