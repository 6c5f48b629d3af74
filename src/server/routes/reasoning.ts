import { z } from "zod";
import {
  cacheBreakSchema,
  cacheCauseSchema,
  cacheHealthSchema,
  listCacheBreaks,
  listCacheHealth,
} from "../../store/cache.ts";
import type { CallFilter } from "../../store/model-call-sql.ts";
import { listLosses, listPreserved, preservedReasoningSchema, reasoningLossSchema } from "../../store/reasoning.ts";
import { labelField } from "../call-filter.ts";
import { listRoute } from "../read-routes.ts";
import { filterQuery, type Routes, withRange } from "../route.ts";

const querystring = filterQuery.omit({ tool: true }).extend({ sessionId: z.string().optional(), ...labelField });

export const reasoningRoutes: Routes = (app, { store: { db }, clock, identifiers }) => {
  const filterOf = <Query extends z.infer<typeof querystring>>(query: Query): Query & CallFilter => ({
    ...withRange(query, clock()),
    sessionId: query.sessionId && identifiers.session(query.sessionId),
  });

  listRoute(app, "/api/v1/reasoning", {
    summary: "Each step whose reasoning was not handed back, the newest first",
    query: querystring,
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
    list: ({ query }, page) => listCacheHealth(db, filterOf(query), page),
  });

  listRoute(app, "/api/v1/cache/breaks", {
    summary: "Each call that should have hit the prompt cache and did not, with the cause, the newest first",
    query: querystring.extend({ cause: cacheCauseSchema.optional() }),
    name: "breaks",
    row: cacheBreakSchema,
    list: ({ query }, page) => listCacheBreaks(db, filterOf(query), page),
  });
};
