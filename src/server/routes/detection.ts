import { z } from "zod";
import { loadBands, STEP_MINUTES } from "../../alerts/bands.ts";
import { loadHabits } from "../../alerts/habits.ts";
import { listObjectives, objectiveStatusSchema } from "../../alerts/objectives.ts";
import { detectionSettingsOf } from "../../alerts/settings.ts";
import { bandSchema } from "../../detect/band.ts";
import { learnedHabitsSchema } from "../../model/habit.ts";
import { DAY_MS } from "../../shared/time.ts";
import { listStuckSessions, stuckSessionSchema } from "../../store/stuck-sessions.ts";
import { callFilter, callQuery } from "../call-filter.ts";
import { listRoute, readRoute } from "../read-routes.ts";
import { filterQuery, type Routes, withRange } from "../route.ts";

export const detectionRoutes: Routes = (app, { store, clock, config }) => {
  const { db, records } = store;
  const { objectives } = detectionSettingsOf(config);

  readRoute(app, "/api/v1/baselines", {
    summary: "Each error class's failures against its baseline band",
    query: filterQuery.omit({ harnessVersion: true }).extend({
      errorClass: z.string().optional(),
      stepMinutes: z.coerce.number().pipe(z.literal(STEP_MINUTES)).optional(),
    }),
    answer: z.object({ stepMinutes: z.number(), bands: z.array(bandSchema) }),
    read: ({ query }) => loadBands(store, withRange({ ...query, to: query.to ?? clock() }, clock())),
  });

  readRoute(app, "/api/v1/habits", {
    summary: "The bursts of errors that have been learned as habits, and the failures that they cost",
    query: filterQuery.pick({ service: true, environment: true, tool: true, model: true }),
    answer: learnedHabitsSchema,
    read: ({ query }) => loadHabits(records, query),
  });

  readRoute(app, "/api/v1/objectives", {
    summary: "Each objective's nines and error budget, over its own period and the calls in the filter",
    query: callQuery.omit({ from: true }),
    answer: z.object({ objectives: z.array(objectiveStatusSchema) }),
    async read({ query, warn }) {
      const to = query.to ?? clock();
      const from = Math.max(0, to - Math.max(0, ...objectives.map(({ days }) => days)) * DAY_MS);
      const filter = await callFilter({ store, clock }, { query: { ...query, from, to }, warn });
      return { objectives: await listObjectives(db, objectives, filter) };
    },
  });

  listRoute(app, "/api/v1/stuck-sessions", {
    summary: "Sessions that repeat one failing call, the longest run first",
    query: callQuery,
    name: "stuckSessions",
    row: stuckSessionSchema,
    list: async (request, page) => listStuckSessions(db, await callFilter({ store, clock }, request), page),
  });
};
