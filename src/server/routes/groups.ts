import { z } from "zod";
import { currentGroupId } from "../../classify/group-links.ts";
import { errorClasses } from "../../classify/settings.ts";
import { UNKNOWN } from "../../events/error-classes.ts";
import { describeGroup, errorClassSchema, groupDetailSchema } from "../../groups/group-detail.ts";
import { loadMerges } from "../../groups/link-groups.ts";
import { groupWordingSchema, listWordings, mergeGroups, splitGroup } from "../../groups/merge-requests.ts";
import {
  decideClass,
  describeRequest,
  reclassificationSchema,
  requestReclassification,
} from "../../groups/requests.ts";
import { searchGroups } from "../../groups/search.ts";
import { readInvalidArguments } from "../../insights/arguments/invalid-arguments.ts";
import { costsOfGroups, endOfRecords } from "../../insights/cost/cost.ts";
import { groupCostSchema } from "../../model/cost.ts";
import { INVALID_ARGUMENTS, invalidArgumentsSchema } from "../../model/invalid-arguments.ts";
import { UserError } from "../../shared/errors.ts";
import { ALL_TIME, type TimeRange } from "../../shared/time.ts";
import type { Filter, Page } from "../../store/filter.ts";
import { findGroup, GROUP_ORDERS, type Group, groupSchema, listGroups } from "../../store/groups.ts";
import { RECLASSIFY_REQUESTS } from "../../store/groups-state.ts";
import { callFilter, callQuery } from "../call-filter.ts";
import { listRoute, readRoute } from "../read-routes.ts";
import { type Routes, rangeQuery } from "../route.ts";

const MAX_NAMED = 100;
const params = z.object({ id: z.string().min(1) });

export const groupRoutes: Routes = (app, runtime, { mode }) => {
  const { store, config, clock } = runtime;

  /** The id of a group that was merged leads to the one that has its calls. */
  async function groupOf(id: string): Promise<Group> {
    const group =
      (await findGroup(store.db, id)) ??
      (await findGroup(store.db, currentGroupId(await loadMerges(store.records), id)));
    if (!group) throw new UserError(`There is no error group ${id}.`, 404);
    return group;
  }

  function rangeOf(group: Group, asked: { from?: number | undefined; to?: number | undefined } = {}): TimeRange {
    const from = asked.from ?? Date.parse(group.firstSeen);
    const to = asked.to ?? Math.max(Date.parse(group.lastSeen) + 1, asked.from === undefined ? 0 : clock());
    return { from, to };
  }

  async function detailOf(id: string) {
    const group = await groupOf(id);
    return describeGroup(store, group, rangeOf(group));
  }

  async function listCosts(filter: Filter, page?: Page) {
    const now = mode === "replay" ? await endOfRecords(store.db, clock()) : clock();
    return costsOfGroups(store.db, await listGroups(store.db, filter, page), filter, now);
  }

  listRoute(app, "/api/v1/groups", {
    summary: "Error groups, the largest first",
    query: callQuery.extend({
      errorClass: z.string().optional(),
      search: z
        .string()
        .optional()
        .describe("An error's own text, words of a title or a tool's name, an id or a fingerprint"),
      sort: z.enum(GROUP_ORDERS).optional().describe("Descending; by count when absent"),
    }),
    name: "groups",
    row: groupSchema,
    list: async (request, page) =>
      searchGroups(store.db, await callFilter(runtime, request), request.query.search ?? "", page),
  });

  readRoute(app, "/api/v1/groups/:id", {
    summary: "One error group, with its counts over time, models, versions, samples and cost",
    params,
    query: z.object({
      from: rangeQuery.shape.from.describe("ISO time; when it was first seen, if absent"),
      to: rangeQuery.shape.to,
      cost: z
        .stringbool()
        .default(true)
        .describe("False leaves out `cost` and `invalidArguments`, which read single calls"),
    }),
    answer: groupDetailSchema.extend({
      cost: groupCostSchema.nullish().describe("What the agent did next. Null with no failure in the range."),
      invalidArguments: invalidArgumentsSchema.nullish().describe("Null for a group of another class"),
    }),
    async read({ params, query }) {
      const group = await groupOf(params.id);
      const { id: groupId, service, environment, tool, byClass } = group;
      const range = rangeOf(group, query);
      const detail = await describeGroup(store, group, range);
      if (!query.cost) return detail;
      const [cost = null] = await listCosts({ ...range, groupId });
      const filter = { ...range, groupId, service, environment, tool };
      const invalidArguments = byClass[INVALID_ARGUMENTS] ? await readInvalidArguments(store.db, filter) : null;
      return { ...detail, cost, invalidArguments };
    },
  });

  const groupQuery = callQuery.extend({ groupId: z.string().optional() });

  listRoute(app, "/api/v1/costs", {
    summary: "What the agent did after each error group's failures, and what that took; the largest group first",
    query: groupQuery.extend({ errorClass: z.string().optional() }),
    name: "costs",
    row: groupCostSchema,
    list: async (request, page) => listCosts(await callFilter(runtime, request), page),
  });

  readRoute(app, "/api/v1/invalid-arguments", {
    summary: "The fields and models at fault in InvalidArguments, and the releases that made them jump",
    query: groupQuery,
    answer: invalidArgumentsSchema,
    read: async (request) => readInvalidArguments(store.db, await callFilter(runtime, request)),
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

  listRoute(app, "/api/v1/groups/:id/wordings", {
    summary: "The different errors that a group holds, the most frequent first",
    params,
    name: "wordings",
    row: groupWordingSchema,
    async list({ params }, { limit, offset }) {
      const group = await groupOf(params.id);
      return group.overflow ? [] : (await listWordings(store.db, group, offset + limit)).slice(offset);
    },
  });

  app.post(
    "/api/v1/groups/:id/merge",
    {
      config: { access: "admin" },
      schema: {
        summary: "Make one group of this and others of its tool, with one repair",
        params,
        body: z.strictObject({ groupIds: z.array(z.string().min(1)).min(1).max(MAX_NAMED) }),
        response: {
          200: z.object({
            groupId: z.string().describe("This one, unless another has a repair that is further along"),
          }),
        },
      },
    },
    async ({ params, body }) => {
      const groups: [Group, ...Group[]] = [await groupOf(params.id)];
      for (const id of body.groupIds) groups.push(await groupOf(id));
      return { groupId: await mergeGroups(runtime, groups) };
    },
  );

  app.post(
    "/api/v1/groups/:id/split",
    {
      config: { access: "admin" },
      schema: {
        summary: "Give some or all of a group's wordings their own groups",
        params,
        body: z.union(
          [
            z.strictObject({ fingerprints: z.array(z.string().min(1)).min(1).max(MAX_NAMED) }),
            z.strictObject({ all: z.literal(true) }),
          ],
          { error: `expected {fingerprints} with 1 to ${MAX_NAMED} of them, or {all: true}` },
        ),
        response: { 200: z.object({ groupIds: z.array(z.string()) }) },
      },
    },
    async ({ params, body }) => {
      const fingerprints = "fingerprints" in body ? body.fingerprints : undefined;
      return { groupIds: await splitGroup(runtime, await groupOf(params.id), fingerprints) };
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
