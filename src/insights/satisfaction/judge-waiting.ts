import { z } from "zod";
import type { RecordKind } from "../../model/record-kind.ts";
import { messageOf, UserError } from "../../shared/errors.ts";
import { DAY_MS, floorTo } from "../../shared/time.ts";
import { eraseText, type Judgement, listWaitingMessages, saveJudgements } from "../../store/insights/user-messages.ts";
import { put } from "../../store/records.ts";
import type { InsightSource } from "../insight-source.ts";
import { type JudgeEndpoint, judgeMessage, NotJudgedError } from "./judge.ts";

const MAX_WAIT_MS = DAY_MS;
const MESSAGES_PER_RUN = 100;
const REQUESTS_AT_ONCE = 4;
/** A run starts no more requests after this long, since stopping the service waits for it. */
const RUN_BUDGET_MS = 10_000;

const usageSchema = z.object({ day: z.number(), requests: z.number() });
const USAGE: RecordKind<z.infer<typeof usageSchema>> = { name: "judge_usage", schema: usageSchema, id: () => "today" };

/** Has the judge read some waiting messages, and then erases their text, and any that has waited too long. */
export async function judgeWaiting(source: InsightSource, now: number): Promise<void> {
  const { url, model, apiKey } = source.config.satisfaction;
  try {
    if (url && model) await judgeSome(source, { url, model, apiKey }, now);
  } finally {
    // With the judge turned off, nothing is going to read the text at all.
    await eraseText(source.store.db, url ? now - MAX_WAIT_MS : now + 1);
  }
}

/** For a command that was asked to judge files: goes on until nothing waits or the cap is reached. */
export async function judgeAll(source: InsightSource): Promise<void> {
  const { url, model, apiKey } = source.config.satisfaction;
  if (!url || !model) throw new UserError("No judge is configured. Set TOOLNINES_JUDGE_URL and TOOLNINES_JUDGE_MODEL.");
  try {
    while ((await judgeSome(source, { url, model, apiKey }, source.clock())) > 0);
  } catch (error) {
    throw new UserError(messageOf(error));
  }
}

/** Gives the number of messages that were judged. */
async function judgeSome(
  { store, config, clock }: InsightSource,
  endpoint: JudgeEndpoint,
  now: number,
): Promise<number> {
  const day = floorTo(now, DAY_MS);
  const usage = await store.records.get(USAGE, "today");
  let requests = usage?.day === day ? usage.requests : 0;
  const room = Math.min(MESSAGES_PER_RUN, config.satisfaction.dailyCap - requests);
  const waiting = room > 0 ? await listWaitingMessages(store.db, now - MAX_WAIT_MS, room) : [];
  if (waiting.length === 0) return 0;

  // Counted before they are sent, so that a crash cannot take the day past its cap.
  await store.records.save(put(USAGE, { day, requests: requests + waiting.length }));
  const judged = new Map<string, Judgement>();
  const failures: unknown[] = [];
  const deadline = clock() + RUN_BUDGET_MS;
  async function work(): Promise<void> {
    for (let message = waiting.pop(); message && clock() < deadline; message = waiting.pop()) {
      try {
        requests++;
        judged.set(message.key, await judgeMessage(endpoint, message.text));
      } catch (error) {
        if (error instanceof NotJudgedError) requests--;
        failures.push(error);
        return;
      }
    }
  }
  await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, work));
  await saveJudgements(store.db, judged);
  await store.records.save(put(USAGE, { day, requests }));
  if (failures.length > 0) throw failures[0];
  return judged.size;
}
