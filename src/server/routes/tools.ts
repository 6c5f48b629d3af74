import { z } from "zod";
import { listFailures, listSessionCalls, storedCallSchema } from "../../store/calls.ts";
import { listTools, toolHealthSchema } from "../../store/tools.ts";
import { filterQuery, nextOffsetField, paged, pageFields, type Routes, withRange } from "../route.ts";

export const toolRoutes: Routes = (app, { store: { db }, clock, identifiers }) => {
  app.get(
    "/api/v1/tools",
    {
      config: { access: "read" },
      schema: {
        summary: "Calls, failures by class and nines for each tool and model",
        querystring: filterQuery.extend(pageFields),
        response: { 200: z.object({ tools: z.array(toolHealthSchema), ...nextOffsetField }) },
      },
    },
    async ({ query }) => {
      const { rows, nextOffset } = await paged(query, (page) => listTools(db, withRange(query, clock()), page));
      return { tools: rows, nextOffset };
    },
  );

  app.get(
    "/api/v1/failures",
    {
      config: { access: "read" },
      schema: {
        summary: "Failed calls, the newest first",
        querystring: filterQuery.extend({
          errorClass: z.string().optional(),
          groupId: z.string().optional(),
          search: z.string().optional().describe("Text in the error message"),
          ...pageFields,
        }),
        response: { 200: z.object({ failures: z.array(storedCallSchema), ...nextOffsetField }) },
      },
    },
    async ({ query }) => {
      const { rows, nextOffset } = await paged(query, (page) => listFailures(db, withRange(query, clock()), page));
      return { failures: rows, nextOffset };
    },
  );

  app.get(
    "/api/v1/sessions/:id/calls",
    {
      config: { access: "read" },
      schema: {
        summary: "A session's tool calls in order",
        params: z.object({ id: z.string() }),
        querystring: z.object(pageFields),
        response: { 200: z.object({ calls: z.array(storedCallSchema), ...nextOffsetField }) },
      },
    },
    async ({ params, query }) => {
      const { rows, nextOffset } = await paged(query, (page) =>
        listSessionCalls(db, identifiers.session(params.id), page),
      );
      return { calls: rows, nextOffset };
    },
  );
};
