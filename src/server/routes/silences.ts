import { z } from "zod";
import { addSilence } from "../../alerts/actions.ts";
import { ALERT } from "../../model/alert.ts";
import { matchersSchema } from "../../model/matchers.ts";
import { endSilence, incidentTarget, SILENCE, silenceSchema } from "../../model/silence.ts";
import { UserError } from "../../shared/errors.ts";
import { put } from "../../store/records.ts";
import { readRoute } from "../read-routes.ts";
import { nextOffsetField, paged, pageFields, type Routes } from "../route.ts";

export const authorSchema = z.string().trim().min(1).max(256);
export const authorQuery = z.object({ author: authorSchema.optional().describe("Who does it, for the timeline") });

const time = z.iso
  .datetime({ offset: true, error: "expected an ISO time such as 2026-03-02T10:00:00Z" })
  .transform((text) => Date.parse(text));
const response = { 200: z.object({ silence: silenceSchema }) };

export const silenceRoutes: Routes = (app, { store: { records }, clock }) => {
  readRoute(app, "/api/v1/silences", {
    summary: "Silences, the last to end first",
    query: z.object({
      ended: z.stringbool().optional().describe("Include those that are over"),
      ...pageFields,
    }),
    answer: z.object({ silences: z.array(silenceSchema), ...nextOffsetField }),
    async read({ query }) {
      const from = query.ended ? 0 : clock() + 1;
      const { rows, nextOffset } = await paged(query, (page) => records.list(SILENCE, { from, ...page }));
      return { silences: rows, nextOffset };
    },
  });

  app.post(
    "/api/v1/silences",
    {
      config: { access: "admin" },
      schema: {
        summary: "Keep an incident, or matching alerts, from notifying anyone until a time",
        body: z.strictObject({
          alertId: z.string().optional().describe("In place of matchers: an alert, whose whole incident is silenced"),
          matchers: matchersSchema.optional(),
          startsAt: time.optional().describe("Now, when absent"),
          endsAt: time,
          author: authorSchema,
          reason: z.string().trim().min(1).max(1000),
        }),
        response,
      },
    },
    async ({ body: { alertId, matchers, ...details } }) => {
      if (alertId !== undefined && matchers) throw new UserError("Give alertId or matchers, and not both.");
      const alert = alertId === undefined ? undefined : await records.get(ALERT, alertId);
      if (alertId !== undefined && !alert) throw new UserError(`No alert has the id ${alertId}`, 404);
      const target = alert ? incidentTarget(alert) : { matchers: matchers ?? {} };
      return { silence: await addSilence(records, { ...target, ...details }, clock()) };
    },
  );

  app.delete(
    "/api/v1/silences/:id",
    {
      config: { access: "admin" },
      schema: {
        summary: "End a silence now",
        params: z.object({ id: z.string() }),
        querystring: authorQuery,
        response,
      },
    },
    async ({ params: { id }, query }) => {
      const stored = await records.get(SILENCE, id);
      if (!stored) throw new UserError(`No silence has the id ${id}`, 404);
      const silence = endSilence(stored, clock(), query.author);
      await records.save(put(SILENCE, silence));
      return { silence };
    },
  );
};
