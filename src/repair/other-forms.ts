import type { Repair } from "../model/repair.ts";
import { withHistoryEntry } from "../model/repair-lifecycle.ts";

// A release that hides or rewords a bug makes a new error group, which alerts and gets a repair like any other.

/** The repair whose fault this one is in another form, unless this one has recurred since that was verified. */
export function originalOf(repair: Repair, repairs: readonly Repair[]): Repair | undefined {
  const recurredAt = repair.history.findLast(({ event }) => event === "recurred")?.at ?? "";
  return repairs.find(
    ({ id, otherGroupIds, state, verification }) =>
      // An error that was only given another class stays in its group.
      id !== repair.id &&
      otherGroupIds.includes(repair.id) &&
      state !== "declined" &&
      !(verification?.verifiedAt && recurredAt > verification.verifiedAt),
  );
}

/** Says once that it is the same fault. */
export function withOriginalNoted(repair: Repair, repairs: readonly Repair[], now: number): Repair {
  if (repair.state !== "open" || repair.history.some(({ event }) => event === "duplicate")) return repair;
  const original = originalOf(repair, repairs);
  if (!original) return repair;
  const text = `This is the fault of repair ${original.id} in another form. That one was reopened, and tracks the fix.`;
  return withHistoryEntry(repair, "duplicate", text, now);
}
