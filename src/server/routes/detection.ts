import { z } from "zod";
import { loadBands, STEP_MINUTES } from "../../alerts/bands.ts";
import { bandSchema } from "../../detect/band.ts";
import { filterQuery, type Routes, withRange } from "../route.ts";

export const detectionRoutes: Routes = (app, { store: { db }, clock }) => {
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
};
