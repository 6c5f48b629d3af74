import type { Destination } from "../notify/destination.ts";
import { type Delivery, NOTICE_LIFETIME_MS, newDelivery } from "../notify/outbox/delivery.ts";
import { subjectOf, type Thread } from "../notify/thread.ts";
import { DAY_MS, HOUR_MS } from "../shared/time.ts";
import type { News, Repair } from "./records.ts";

/** Each of the others is something that the issue itself shows. */
const FOR_THE_ISSUE = ["recurred", "agent_started", "agent_ended", "verified", "reopened", "reclassified"];
const FOR_THE_THREAD = ["filed", "agent_ended", "verified", "reopened"];

type Numbered = News & { sequence: number };

function newsSince(repair: Repair, told: number): Numbered[] {
  const first = repair.newsCount - repair.history.length;
  return repair.history
    .map((news, index) => ({ ...news, sequence: first + index }))
    .filter(({ sequence }) => sequence >= told);
}

const noteOf = (repair: Repair, { text, url }: News): Delivery["note"] => ({ repairId: repair.id, text, url });

export function issueComments(repair: Repair, told: number, now: number): Delivery[] {
  const destination = repair.filing?.tracker;
  if (!destination) return [];
  return newsSince(repair, told)
    .filter(({ event }) => FOR_THE_ISSUE.includes(event))
    .map((news) =>
      newDelivery(
        { destination, subject: repair.id, sequence: news.sequence, reason: news.event, note: noteOf(repair, news) },
        now,
      ),
    );
}

/** An issue is filed within seconds, on thin evidence, so its brief is written again after an hour, and then daily. */
export function isBriefStale(repair: Repair, before: Repair, now: number): boolean {
  if (!repair.filing || repair.state !== "open") return false;
  if (repair.round > before.round) return true;
  const waitMs = repair.rewrittenAt === repair.filing.at ? HOUR_MS : DAY_MS;
  return repair.harm.failures > 0 && now - repair.rewrittenAt >= waitMs;
}

export function threadNews(repair: Repair, told: number): Numbered[] {
  // Whoever pressed the button needs an answer, also when no issue is going to follow.
  const isAnswer = (event: string): boolean => event === "opened" && repair.isRequested && !repair.filing;
  return newsSince(repair, told).filter(({ event }) => FOR_THE_THREAD.includes(event) || isAnswer(event));
}

/** News goes to the thread of the latest incident that each destination was told of. */
export function threadReplies(
  repair: Repair,
  fresh: readonly Numbered[],
  threads: readonly Thread[],
  destinations: readonly Destination[],
  now: number,
): Delivery[] {
  return destinations.flatMap(({ name, reasons }) => {
    const thread = threads.find(
      ({ destination, incidentIds }) =>
        destination === name && incidentIds.some((id) => repair.incidentIds.includes(id)),
    );
    if (!thread || !reasons.includes("repair")) return [];
    return fresh.flatMap((news) => {
      const order = {
        destination: name,
        subject: subjectOf(thread),
        sequence: news.sequence,
        expiresAt: now + NOTICE_LIFETIME_MS,
        note: noteOf(repair, news),
      };
      const reply = newDelivery({ ...order, reason: "repair" }, now);
      // The thread's first message links to the repair, and says how it stands.
      const needsEdit = reasons.includes("refresh");
      return needsEdit ? [reply, newDelivery({ ...order, reason: "refresh", isMinor: true }, now)] : [reply];
    });
  });
}
