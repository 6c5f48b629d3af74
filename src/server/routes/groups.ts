import { z } from "zod";
import { errorClasses } from "../../classify/settings.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import { describeGroup, errorClassSchema, groupDetailSchema } from "../../groups/group-detail.ts";
import {
  decideClass,
  describeRequest,
  reclassificationSchema,
  requestReclassification,
} from "../../groups/requests.ts";
import { UserError } from "../../shared/errors.ts";
import { ALL_TIME } from "../../shared/time.ts";
import { findGroup, GROUP_ORDERS, type Group, groupSchema, listGroups } from "../../store/groups.ts";
import { RECLASSIFY_REQUESTS } from "../../store/groups-state.ts";
import { listRoute, readRoute } from "../read-routes.ts";
import { filterQuery, type Routes, rangeQuery, withRange } from "../route.ts";

const params = z.object({ id: z.string().min(1) });

export const groupRoutes: Routes = (app, runtime, { mode }) => {
  const { store, config, clock } = runtime;

  async function groupOf(id: string): Promise<Group> {
    const group = await findGroup(store.db, id);
    if (!group) throw new UserError(`There is no error group ${id}.`, 404);
    return group;
  }

  async function detailOf(id: string, asked: { from?: number | undefined; to?: number | undefined } = {}) {
    const group = await groupOf(id);
    const from = asked.from ?? Date.parse(group.firstSeen);
    const to = asked.to ?? Math.max(Date.parse(group.lastSeen) + 1, asked.from === undefined ? 0 : clock());
    return describeGroup(store, group, { from, to });
  }

  listRoute(app, "/api/v1/groups", {
    summary: "Error groups, the largest first",
    query: filterQuery.extend({
      errorClass: z.string().optional(),
      search: z.string().optional().describe("Text in the title or the tool's name, or an id or a fingerprint"),
      sort: z.enum(GROUP_ORDERS).optional().describe("Descending; by count when absent"),
    }),
    name: "groups",
    row: groupSchema,
    list: ({ query }, page) => listGroups(store.db, withRange(query, clock()), page),
  });

  readRoute(app, "/api/v1/groups/:id", {
    summary: "One error group, with its counts over time, models, versions and samples",
    params,
    query: z.object({
      from: rangeQuery.shape.from.describe("ISO time; when it was first seen, if absent"),
      to: rangeQuery.shape.to,
    }),
    answer: groupDetailSchema,
    read: ({ params, query }) => detailOf(params.id, query),
  });

  app.put(
    "/api/v1/groups/:id/class",
    {
      config: { access: "admin" },
      schema: {
        summary: "Give a group a class, from now on and in its stored history",
        params,
        body: z.strictObject({ errorClass: z.string().max(100), note: z.string().max(1000).optional() }),
        response: { 200: groupDetailSchema },
      },
    },
    async ({ params, body }) => {
      await decideClass(runtime, await groupOf(params.id), body.errorClass, body.note);
      return detailOf(params.id);
    },
  );

  app.delete(
    "/api/v1/groups/:id/class",
    {
      config: { access: "admin" },
      schema: { summary: "Hand a group's class back to the rules", params, response: { 200: groupDetailSchema } },
    },
    async ({ params }) => {
      await decideClass(runtime, await groupOf(params.id), null);
      return detailOf(params.id);
    },
  );

  readRoute(app, "/api/v1/classes", {
    summary: "The error classes",
    answer: z.object({ classes: z.array(errorClassSchema) }),
    read: async () => ({
      classes: [...errorClasses(config)].map(([name, description]) => ({
        name,
        description,
        expected: name !== UNKNOWN,
        builtIn: !Object.hasOwn(config.expectedClasses, name),
      })),
    }),
  });

  app.post(
    "/api/v1/reclassifications",
    {
      config: { access: "admin" },
      schema: {
        summary: "Read the rule files again, and class the stored failures afresh",
        body: z.strictObject({
          from: rangeQuery.shape.from.describe("ISO time; all history when absent"),
          dryRun: z.boolean().default(false).describe("Count what would change, and change nothing"),
        }),
        response: { 202: reclassificationSchema },
      },
    },
    async ({ body }, reply) => {
      if (mode === "replay") throw new UserError("A replay is classed once. Run it again with the new rules.", 409);
      return reply.code(202).send(await requestReclassification(runtime, body.from ?? ALL_TIME.from, body.dryRun));
    },
  );

  readRoute(app, "/api/v1/reclassifications/:id", {
    summary: "How far a reclassification is",
    params,
    answer: reclassificationSchema,
    async read({ params }) {
      const request = await store.records.get(RECLASSIFY_REQUESTS, params.id);
      if (!request) throw new UserError(`There is no reclassification ${params.id}.`, 404);
      return describeRequest(runtime, request);
    },
  });
};
