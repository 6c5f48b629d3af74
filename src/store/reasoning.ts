import { z } from "zod";
import { clusteredRate, rateSchema } from "../model/clustered-rate.ts";
import { LOSS_WORDS, WHERE_TO_LOOK } from "../model/reasoning.ts";
import { LOSS_KINDS } from "../sdk/exchange/digests.ts";
import type { Moments } from "../shared/estimate.ts";
import { iso } from "../shared/time.ts";
import type { Database } from "./database.ts";
import { EVERY_ROW, PAGE_SQL, type Page } from "./filter.ts";
import { checkTotals } from "./hourly/check-hours.ts";
import { momentsSql } from "./insights/scope.ts";
import {
  type CallFilter,
  firstCallField,
  perSessionSql,
  RELEASE,
  RELEASE_COLUMNS,
  releaseFields,
  stepSchema,
} from "./model-call-sql.ts";

export const reasoningLossSchema = z.object({
  kind: z.enum(LOSS_KINDS),
  sessionId: z.string(),
  eventId: z.string().describe("The first call whose request showed the loss"),
  time: z.iso.datetime(),
  stepEventId: z.string().nullable().describe("The call that produced the reasoning; null if only the provider knows"),
  step: z.number().nullable().describe("Which of the model's steps in the request, from 1"),
  ...releaseFields,
  api: z.string(),
  calls: z.number().describe("Requests that showed this loss"),
  refused: z.boolean().describe("The provider answered with an error about it"),
  explanation: z.string(),
  remedy: z.string(),
});
export type ReasoningLoss = z.infer<typeof reasoningLossSchema>;

/** One row for each step that lost its reasoning, however many requests repeated it. The newest first. */
export async function listLosses(
  db: Database,
  filter: CallFilter & { eventId?: string | undefined },
  page: Page = EVERY_ROW,
): Promise<ReasoningLoss[]> {
  const { sql, params } = await checkTotals(db, filter, {
    columns: [
      ...[...RELEASE_COLUMNS, "faultAt", "faultSession", "faultId", "faultApi", "faultRefused"],
      ...["lossKinds", "lossStepIds", "lossSteps"],
    ],
    having: "notEmpty(lossSteps)",
  });
  const rows = await db.rows<Omit<ReasoningLoss, "time" | "explanation" | "remedy"> & { at: number }>(
    `SELECT
      kind, faultSession AS sessionId, ${RELEASE}, faultApi AS api, nullIf(stepId, '') AS stepEventId,
      argMin(faultId, (faultAt, faultId)) AS eventId, toUnixTimestamp64Milli(min(faultAt)) AS at,
      nullIf(argMin(stepNumber, (faultAt, faultId)), 0) AS step, count() AS calls, max(faultRefused) AS refused
    FROM ${sql}
    ARRAY JOIN lossKinds AS kind, lossStepIds AS stepId, lossSteps AS stepNumber
    GROUP BY kind, sessionId, ${RELEASE}, api, stepId
    HAVING {wanted:String} = '' OR countIf(faultId = {wanted:String}) > 0
    ORDER BY at DESC, sessionId, eventId, stepId, kind
    ${PAGE_SQL}`,
    { ...params, ...page, wanted: filter.eventId ?? "" },
  );
  return rows.map(({ at, ...loss }) => ({
    ...loss,
    time: iso(at),
    explanation: explain(loss),
    remedy: WHERE_TO_LOOK[loss.kind],
  }));
}

function explain({ kind, step, stepEventId, refused }: Omit<ReasoningLoss, "time" | "explanation" | "remedy">): string {
  if (stepEventId === null) {
    return refused
      ? `The provider refused the request, saying that ${LOSS_WORDS[kind]}.`
      : "The provider reported that it removed reasoning, most often because the prompt before it was edited.";
  }
  const outcome = refused ? "The provider refused the request." : "The provider did not object.";
  return `${step === null ? "In one step" : `In step ${step}`}, ${LOSS_WORDS[kind]}. ${outcome}`;
}

export const preservedReasoningSchema = z.object({
  ...releaseFields,
  ...firstCallField,
  calls: z.number().describe("Requests that owed reasoning and could be judged"),
  lost: z.number().describe("Those of them that did not hand all of it back"),
  cannotTell: z.number().describe("Requests that replayed a step whose own call was never reported"),
  earlierTurnsOmitted: z.number().describe("Requests without earlier turns' reasoning, which this model would use"),
  sessions: z.number(),
  share: rateSchema,
  latestLoss: stepSchema.nullable().describe("The latest request that did not hand all of it back"),
});
export type PreservedReasoning = z.infer<typeof preservedReasoningSchema>;

/** The worst first. */
export async function listPreserved(
  db: Database,
  filter: CallFilter,
  page: Page = EVERY_ROW,
): Promise<PreservedReasoning[]> {
  const { sql, params } = await checkTotals(db, filter, {
    columns: [
      ...[...RELEASE_COLUMNS, "session", "isLost", "faultAt", "faultSession", "faultId"],
      ...["withReasoning", "firstJudgedAt", "preserved", "cannotTell", "omitting"],
    ],
  });
  const sessions = perSessionSql(
    `sum(preserved) AS kept, kept + sumIf(calls, isLost) AS judged, sum(cannotTell) AS unknown, sum(omitting) AS omitted,
    maxIf((faultAt, faultSession, faultId), isLost) AS lastLost, toUnixTimestamp64Milli(min(firstJudgedAt)) AS sessionStart`,
    `${sql} WHERE withReasoning > 0`,
  );
  const rows = await db.rows<
    Omit<PreservedReasoning, "share" | "sessions" | "latestLoss" | "firstCallAt"> & {
      moments: Moments;
      start: number;
      sessionId: string;
      eventId: string;
    }
  >(
    `SELECT
      ${RELEASE}, sum(judged) AS calls, sum(judged) - sum(kept) AS lost, sum(unknown) AS cannotTell,
      sum(omitted) AS earlierTurnsOmitted, ${momentsSql("kept", "judged")} AS moments,
      max(lastLost).2 AS sessionId, max(lastLost).3 AS eventId, min(sessionStart) AS start
    FROM ${sessions}
    GROUP BY ${RELEASE}
    ORDER BY lost DESC, calls DESC, ${RELEASE}
    ${PAGE_SQL}`,
    { ...params, ...page },
  );
  return rows.map(({ moments, start, sessionId, eventId, ...row }) => ({
    ...row,
    firstCallAt: iso(start),
    latestLoss: row.lost > 0 ? { sessionId, eventId } : null,
    sessions: moments.units,
    share: clusteredRate(moments, row.calls),
  }));
}
