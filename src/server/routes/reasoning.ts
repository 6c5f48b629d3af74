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
import { filterQuery, nextOffsetField, paged, pageFields, type Routes, withRange } from "../route.ts";

const querystring = filterQuery.omit({ tool: true }).extend({ sessionId: z.string().optional(), ...pageFields });
const config = { access: "read" } as const;

export const reasoningRoutes: Routes = (app, { store: { db }, clock, identifiers }) => {
  const filterOf = <Query extends z.infer<typeof querystring>>(query: Query): Query & CallFilter => ({
    ...withRange(query, clock()),
    sessionId: query.sessionId && identifiers.session(query.sessionId),
  });

  app.get(
    "/api/v1/reasoning",
    {
      config,
      schema: {
        summary: "Each step whose reasoning was not handed back, the newest first",
        querystring,
        response: { 200: z.object({ reasoning: z.array(reasoningLossSchema), ...nextOffsetField }) },
      },
    },
    async ({ query }) => {
      const { rows, nextOffset } = await paged(query, (page) => listLosses(db, filterOf(query), page));
      return { reasoning: rows, nextOffset };
    },
  );

  app.get(
    "/api/v1/reasoning/preserved",
    {
      config,
      schema: {
        summary: "The share of requests that handed back all their reasoning, for each model and harness version",
        querystring,
        response: { 200: z.object({ preserved: z.array(preservedReasoningSchema), ...nextOffsetField }) },
      },
    },
    async ({ query }) => {
      const { rows, nextOffset } = await paged(query, (page) => listPreserved(db, filterOf(query), page));
      return { preserved: rows, nextOffset };
    },
  );

  app.get(
    "/api/v1/cache",
    {
      config,
      schema: {
        summary:
          "The prompt cache's hit rate, cold misses and tokens lost by cause, for each model and harness version",
        querystring,
        response: { 200: z.object({ cache: z.array(cacheHealthSchema), ...nextOffsetField }) },
      },
    },
    async ({ query }) => {
      const { rows, nextOffset } = await paged(query, (page) => listCacheHealth(db, filterOf(query), page));
      return { cache: rows, nextOffset };
    },
  );

  app.get(
    "/api/v1/cache/breaks",
    {
      config,
      schema: {
        summary: "Each call that should have hit the prompt cache and did not, with the cause, the newest first",
        querystring: querystring.extend({ cause: cacheCauseSchema.optional() }),
        response: { 200: z.object({ breaks: z.array(cacheBreakSchema), ...nextOffsetField }) },
      },
    },
    async ({ query }) => {
      const { rows, nextOffset } = await paged(query, (page) => listCacheBreaks(db, filterOf(query), page));
      return { breaks: rows, nextOffset };
    },
  );
};
