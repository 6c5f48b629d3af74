import { UNKNOWN } from "../../events/error-classes.ts";
import type { SweptGroup } from "../../model/sweep.ts";
import { wilsonInterval } from "../../shared/proportion.ts";

/** Thousands of groups are tested each week, and about 1 in 4,000 steady ones passes this by chance. */
const Z = 3.5;
/** A smaller rise may be certain on a busy tool, and is still not worth a task. */
const MIN_RATIO = 2;

export interface Period {
  failures: number;
  sessions: number;
  /** Of the group's tool. */
  calls: number;
}

/**
 * Whether a group is worth the sweep's notice. With a steady rate the week's share of the sessions hit would be its
 * share of the calls. Sessions are counted, and not failures, so that one stuck session is no spike.
 */
export function changeOf(errorClass: string, week: Period, earlier: Period): SweptGroup["change"] | undefined {
  const isNew = earlier.failures === 0;
  if (isNew && errorClass === UNKNOWN) return "new";
  const shareOfCalls = week.calls / (week.calls + earlier.calls);
  const isSure = wilsonInterval(week.sessions, week.sessions + earlier.sessions, Z).low > shareOfCalls;
  const isLarge = week.failures * earlier.calls >= MIN_RATIO * earlier.failures * week.calls;
  if (!isSure || !isLarge) return undefined;
  return isNew ? "new" : "spiked";
}
