import { z } from "zod";
import { releaseSchema, versionTrafficSchema } from "../../model/release.ts";
import { findRelease, listReleases } from "../../releases/releases.ts";
import { ALL_TIME, MINUTE_MS } from "../../shared/time.ts";
import { listVersionTraffic } from "../../store/releases.ts";
import { listRoute, readRoute } from "../read-routes.ts";
import { type Routes, rangeQuery, withRange } from "../route.ts";

export const releaseRoutes: Routes = (app, runtime) => {
  listRoute(app, "/api/v1/releases", {
    summary: "Each harness version's verdict against the versions beside it, the newest first",
    query: rangeQuery.extend({
      from: rangeQuery.shape.from.describe("Only versions with calls since this ISO time; all when absent"),
      version: z.string().optional().describe("Only this version. One that has made no call is a 404"),
      maxAgeSeconds: z.coerce
        .number()
        .int()
        .min(0)
        .optional()
        .describe("Take a stored verdict that is up to this old, and do not wait for one on the calls since"),
    }),
    name: "releases",
    row: releaseSchema,
    list: ({ query }, page) =>
      listReleases(runtime, withRange({ ...query, from: query.from ?? ALL_TIME.from }, 0), page),
  });

  readRoute(app, "/api/v1/releases/:version", {
    summary: "One version's verdict, for a pipeline: promote, roll_back or too_early",
    params: z.object({ version: z.string() }),
    query: rangeQuery.pick({ service: true, environment: true }),
    answer: releaseSchema,
    read: ({ params, query }) => findRelease(runtime, params.version, query),
  });

  readRoute(app, "/api/v1/version-traffic", {
    summary: "Each harness version's tool calls over time",
    query: rangeQuery.extend({ stepMinutes: z.coerce.number().int().min(1).max(525_600).default(60) }),
    answer: z.object({ versions: z.array(versionTrafficSchema) }),
    read: async ({ query }) => ({
      versions: await listVersionTraffic(
        runtime.store.db,
        withRange(query, runtime.clock()),
        query.stepMinutes * MINUTE_MS,
      ),
    }),
  });
};
