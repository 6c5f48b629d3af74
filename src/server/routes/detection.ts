import { z } from "zod";
import { loadBands, STEP_MINUTES } from "../../alerts/bands.ts";
import { listObjectives, objectiveStatusSchema } from "../../alerts/objectives.ts";
import { detectionSettingsOf } from "../../alerts/settings.ts";
import { bandSchema } from "../../detect/band.ts";
import { listStuckSessions, stuckSessionSchema } from "../../store/stuck-sessions.ts";
import { filterQuery, nextOffsetField, paged, pageFields, type Routes, rangeQuery, withRange } from "../route.ts";

export const detectionRoutes: Routes = (app, { store: { db }, clock, config }) => {
  const { objectives } = detectionSettingsOf(config);

  app.get(
    "/api/v1/baselines",
    {
      config: { access: "read" },
      schema: {
        summary: "Each error class's failures against its baseline band",
        querystring: filterQuery.omit({ harnessVersion: true }).extend({
          errorClass: z.string().optional(),
          stepMinutes: z.coerce.number().pipe(z.literal(STEP_MINUTES)).optional(),
        }),
        response: { 200: z.object({ stepMinutes: z.number(), bands: z.array(bandSchema) }) },
      },
    },
    ({ query }) => loadBands(db, withRange({ ...query, to: query.to ?? clock() }, clock())),
  );

  app.get(
    "/api/v1/objectives",
    {
      config: { access: "read" },
      schema: {
        summary: "Each objective's nines and error budget, over its own period",
        querystring: rangeQuery.omit({ from: true }),
        response: { 200: z.object({ objectives: z.array(objectiveStatusSchema) }) },
      },
    },
    async ({ query }) => ({ objectives: await listObjectives(db, objectives, { ...query, to: query.to ?? clock() }) }),
  );

  app.get(
    "/api/v1/stuck-sessions",
    {
      config: { access: "read" },
      schema: {
        summary: "Sessions that repeat one failing call, the longest run first",
        querystring: filterQuery.extend(pageFields),
        response: { 200: z.object({ stuckSessions: z.array(stuckSessionSchema), ...nextOffsetField }) },
      },
    },
    async ({ query }) => {
      const { rows, nextOffset } = await paged(query, (page) => listStuckSessions(db, withRange(query, clock()), page));
      return { stuckSessions: rows, nextOffset };
    },
  );
};
