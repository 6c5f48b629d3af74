import { z } from "zod";
import { readCacheBreaks, readCacheHealth } from "../../insights/spend/cache-costs.ts";
import { cacheBreakSchema, cacheCauseSchema, cacheHealthSchema } from "../../store/cache.ts";
import type { CallFilter } from "../../store/model-call-sql.ts";
import { listLosses, listPreserved, preservedReasoningSchema, reasoningLossSchema } from "../../store/reasoning.ts";
import { labelField } from "../call-filter.ts";
import { listRoute } from "../read-routes.ts";
import { filterQuery, type Routes, withRange } from "../route.ts";

const querystring = filterQuery.omit({ tool: true }).extend({ sessionId: z.string().optional(), ...labelField });

const stepQuery = querystring.extend({ eventId: z.string().optional().describe("Only those of this model call") });

export const reasoningRoutes: Routes = (app, runtime) => {
  const {
    store: { db },
    clock,
    identifiers,
  } = runtime;
  const filterOf = <Query extends z.infer<typeof querystring>>(query: Query): Query & CallFilter => ({
    ...withRange(query, clock()),
    sessionId: query.sessionId && identifiers.session(query.sessionId),
  });

  listRoute(app, "/api/v1/reasoning", {
    summary: "Each step whose reasoning was not handed back, the newest first",
    query: stepQuery,
    name: "reasoning",
    row: reasoningLossSchema,
    list: ({ query }, page) => listLosses(db, filterOf(query), page),
  });

  listRoute(app, "/api/v1/reasoning/preserved", {
    summary: "The share of requests that handed back all their reasoning, for each model and harness version",
    query: querystring,
    name: "preserved",
    row: preservedReasoningSchema,
    list: ({ query }, page) => listPreserved(db, filterOf(query), page),
  });

  listRoute(app, "/api/v1/cache", {
    summary: "The prompt cache's hit rate, cold misses and tokens lost by cause, for each model and harness version",
    query: querystring,
    name: "cache",
    row: cacheHealthSchema,
    list: ({ query }, page) => readCacheHealth(runtime, filterOf(query), page),
  });

  listRoute(app, "/api/v1/cache/breaks", {
    summary: "Each call that should have hit the prompt cache and did not, with the cause, the newest first",
    query: stepQuery.extend({ cause: cacheCauseSchema.optional() }),
    name: "breaks",
    row: cacheBreakSchema,
    list: ({ query }, page) => readCacheBreaks(runtime, filterOf(query), page),
  });
};
