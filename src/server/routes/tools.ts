import { z } from "zod";
import { storedDeploySchema } from "../../model/deploy.ts";
import { dimensionSchema, splitSchema } from "../../model/dimension.ts";
import { UserError } from "../../shared/errors.ts";
import { iso, MINUTE_MS } from "../../shared/time.ts";
import { listFailures, storedCallSchema } from "../../store/calls.ts";
import { listDeploys } from "../../store/deploys.ts";
import { labelUseSchema, listLabels } from "../../store/labels.ts";
import { listSeries, listSlices, seriesSchema, sliceSchema } from "../../store/series.ts";
import { listSessions, SESSION_ORDERS, sessionSchema, startOfLatestCalls } from "../../store/sessions.ts";
import { listTools, toolHealthSchema } from "../../store/tools.ts";
import { callFilter, callQuery } from "../call-filter.ts";
import { listRoute, readRoute } from "../read-routes.ts";
import { nextOffsetField, paged, pageFields, type Routes, rangeQuery, withRange } from "../route.ts";

/** Steps in one series, and in all of a page's series together. */
const MAX_STEPS = 2000;
const MAX_POINTS = 100_000;
const MAX_KEYS = 100;

const cutAtField = {
  cutAt: z.iso.datetime().nullable().describe("In a busy range, only the calls from this time on were read"),
};

export const toolRoutes: Routes = (app, runtime) => {
  const { clock } = runtime;
  const { db } = runtime.store;

  listRoute(app, "/api/v1/tools", {
    summary: "Calls, failures by class and nines for each tool and model",
    query: callQuery,
    name: "tools",
    row: toolHealthSchema,
    list: async (request, page) => listTools(db, await callFilter(runtime, request), page),
  });

  listRoute(app, "/api/v1/breakdown", {
    summary: "Calls, failures by class, nines and latency for each value of a label, MCP server or other dimension",
    query: callQuery.extend({ by: dimensionSchema }),
    name: "slices",
    row: sliceSchema,
    list: async (request, page) => listSlices(db, await callFilter(runtime, request), request.query.by, page),
  });

  readRoute(app, "/api/v1/labels", {
    summary: "The labels of the latest calls of a range, with their commonest values",
    query: callQuery,
    answer: z.object({ labels: z.array(labelUseSchema), ...cutAtField }),
    async read(request) {
      const filter = await callFilter(runtime, request);
      const from = await startOfLatestCalls(db, filter);
      return { labels: await listLabels(db, { ...filter, from }), cutAt: from > filter.from ? iso(from) : null };
    },
  });

  readRoute(app, "/api/v1/series", {
    summary: "Calls, failures by class, nines and latency over time, whole or split by a dimension or by error group",
    query: callQuery.extend({
      groupId: z.string().optional().describe("Counts this error group's calls alone"),
      by: splitSchema.optional(),
      key: z
        .union([z.string().transform((key) => [key]), z.array(z.string()).max(MAX_KEYS)])
        .optional()
        .describe("With `by`: only the series with this key. It may be repeated."),
      stepMinutes: z.coerce.number().int().min(1).max(525_600).default(60),
      ...pageFields,
    }),
    answer: z.object({ series: z.array(seriesSchema), ...nextOffsetField }),
    async read({ query, warn }) {
      if (query.key && !query.by) throw new UserError("`key` picks among the series of a split. Give `by` as well.");
      const filter = await callFilter(runtime, { query: { ...query, to: query.to ?? clock() }, warn });
      const shape = { by: query.by, keys: query.key, stepMs: query.stepMinutes * MINUTE_MS };
      const steps = Math.max(1, (filter.to - filter.from) / shape.stepMs);
      if (steps > MAX_STEPS) {
        throw new UserError(`The range holds more than ${MAX_STEPS} steps. Shorten it, or raise stepMinutes.`);
      }
      const limit = Math.min(query.limit, Math.floor(MAX_POINTS / steps));
      const { rows, nextOffset } = await paged({ ...query, limit }, (page) => listSeries(db, filter, shape, page));
      return { series: rows, nextOffset };
    },
  });

  listRoute(app, "/api/v1/deploys", {
    summary: "Deploy events, the newest first",
    query: rangeQuery,
    name: "deploys",
    row: storedDeploySchema,
    list: ({ query }, page) => listDeploys(db, withRange(query, clock()), page),
  });

  readRoute(app, "/api/v1/sessions", {
    summary: "The sessions that made the latest calls of a range",
    query: callQuery.extend({ order: z.enum(SESSION_ORDERS).default("latest"), ...pageFields }),
    answer: z.object({
      sessions: z.array(sessionSchema),
      ...cutAtField,
      ...nextOffsetField,
    }),
    async read({ query, warn }) {
      const filter = await callFilter(runtime, { query, warn });
      const from = await startOfLatestCalls(db, filter);
      const { rows, nextOffset } = await paged(query, (page) =>
        listSessions(db, { ...filter, from }, query.order, page),
      );
      return { sessions: rows, cutAt: from > filter.from ? iso(from) : null, nextOffset };
    },
  });

  listRoute(app, "/api/v1/failures", {
    summary: "Failed calls, the newest first",
    query: callQuery.extend({
      errorClass: z.string().optional(),
      groupId: z.string().optional(),
      search: z.string().optional().describe("Text in the error message"),
    }),
    name: "failures",
    row: storedCallSchema,
    list: async (request, page) => listFailures(db, await callFilter(runtime, request), page),
  });
};
