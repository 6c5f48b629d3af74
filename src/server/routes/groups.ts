import { z } from "zod";
import { groupSchema, listGroups } from "../../store/groups.ts";
import { filterQuery, nextOffsetField, paged, pageFields, type Routes, withRange } from "../route.ts";

export const groupRoutes: Routes = (app, { store: { db }, clock }) => {
  app.get(
    "/api/v1/groups",
    {
      config: { access: "read" },
      schema: {
        summary: "Error groups, the largest first",
        querystring: filterQuery.extend({
          errorClass: z.string().optional(),
          search: z.string().optional().describe("Text in the title or the tool's name"),
          ...pageFields,
        }),
        response: { 200: z.object({ groups: z.array(groupSchema), ...nextOffsetField }) },
      },
    },
    async ({ query }) => {
      const { rows, nextOffset } = await paged(query, (page) => listGroups(db, withRange(query, clock()), page));
      return { groups: rows, nextOffset };
    },
  );
};
