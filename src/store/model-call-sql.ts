import { z } from "zod";
import { type Filter, rawCondition, type Sql } from "./filter.ts";

export type CallFilter = Omit<Filter, "tool" | "errorClass" | "groupId"> & { sessionId?: string | undefined };

/** The verdicts in the filter. A filter that was made for tool calls may hold more, which is ignored. */
export function checkedCalls({ from, to, service, environment, model, harnessVersion, sessionId }: CallFilter): Sql {
  const { sql, params } = rawCondition({ from, to, service, environment, model, harnessVersion });
  const ofSession = sessionId === undefined ? "" : " AND sessionId = {sessionId:String}";
  return {
    sql: `(SELECT * FROM model_call_checks FINAL WHERE ${sql}${ofSession})`,
    params: { ...params, sessionId: sessionId ?? "" },
  };
}

export const RELEASE = "service, environment, model, harnessVersion";

export const releaseFields = {
  service: z.string(),
  environment: z.string(),
  model: z.string(),
  harnessVersion: z.string().describe("Empty when the harness gave none"),
};
