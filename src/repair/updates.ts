import { type Delivery, newDelivery } from "../model/delivery.ts";
import type { Repair } from "../model/repair.ts";
import { DAY_MS, HOUR_MS } from "../shared/time.ts";

/** Each of the others is something that the issue itself shows. */
const FOR_THE_ISSUE = [
  "recurred",
  "schema_changed",
  "agent_started",
  "agent_ended",
  "verified",
  "reopened",
  "reclassified",
  "merged",
  "restored",
  "watched_again",
  "duplicate",
];
const FOR_THE_THREAD = ["filed", "issue_hidden", "agent_ended", "verified", "reopened", "restored"];

/** An entry of a repair's history, ready to be delivered. */
export type RepairUpdate = Pick<Delivery, "sequence" | "reason" | "note">;

function updatesSince(repair: Repair, before: Repair | undefined): RepairUpdate[] {
  const first = repair.newsCount - repair.history.length;
  return repair.history
    .map(({ event, text, url }, n) => ({
      sequence: first + n,
      reason: event,
      note: { repairId: repair.id, text, url },
    }))
    .filter(({ sequence }) => sequence >= (before?.newsCount ?? 0));
}

export function issueComments(repair: Repair, before: Repair, now: number): Delivery[] {
  const destination = repair.filing?.tracker;
  if (!destination) return [];
  return updatesSince(repair, before)
    .filter(({ reason }) => FOR_THE_ISSUE.includes(reason))
    .map((update) => newDelivery({ destination, subject: repair.id, ...update }, now));
}

export function threadUpdates(repair: Repair, before: Repair | undefined): RepairUpdate[] {
  // Whoever pressed the button needs an answer, also when no issue is going to follow.
  const isAnswer = (reason: string): boolean => reason === "opened" && repair.isRequested && !repair.filing;
  return updatesSince(repair, before).filter(({ reason }) => FOR_THE_THREAD.includes(reason) || isAnswer(reason));
}

/** An issue is filed within seconds, on thin evidence, so its brief is written again after an hour, and then daily. */
export function isBriefStale(repair: Repair, before: Repair, now: number): boolean {
  if (!repair.filing || repair.state !== "open") return false;
  if (repair.round > before.round) return true;
  const waitMs = repair.rewrittenAt === repair.filing.at ? HOUR_MS : DAY_MS;
  return repair.harm.failures > 0 && now - repair.rewrittenAt >= waitMs;
}
