import fc from "fast-check";
import { expect, test } from "vitest";
import { parseTime } from "../../src/intake/parse-time.ts";

test("a time reads as Date.parse reads it, in any of its forms", () => {
  const dates = fc.date({ min: new Date("0100-01-01"), max: new Date("9999-12-31"), noInvalidDate: true });
  const property = fc.property(
    dates,
    fc.constantFrom(19, 21, 22, 23),
    fc.constantFrom("Z", "456Z", "+05:30"),
    (date, length, end) => {
      const text = date.toISOString().slice(0, length) + (length === 19 ? end.replace("456", "") : end);
      expect(parseTime(text)).toBe(Date.parse(text));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
