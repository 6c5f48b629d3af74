import { z } from "zod";
import { acknowledgeIncident, acknowledgementsOf, handIncidentBack } from "../../alerts/actions.ts";
import { timelineOf } from "../../alerts/timeline.ts";
import { alertDetailSchema, alertViewSchema, viewAlerts } from "../../alerts/view.ts";
import { acknowledgementSchema } from "../../model/acknowledgement.ts";
import { ALERT, type Alert, severitySchema } from "../../model/alert.ts";
import { SILENCE } from "../../model/silence.ts";
import { UserError } from "../../shared/errors.ts";
import { ALL_TIME } from "../../shared/time.ts";
import { listAlerts } from "../../store/alerts.ts";
import { readRoute } from "../read-routes.ts";
import { filterQuery, nextOffsetField, paged, pageFields, type Routes, withRange } from "../route.ts";
import { detectionRoutes } from "./detection.ts";
import { incidentRoutes } from "./incidents.ts";
import { authorQuery, authorSchema, silenceRoutes } from "./silences.ts";

const params = z.object({ id: z.string() });

export const alertRoutes: Routes = (app, runtime, options) => {
  const { db, records } = runtime.store;
  const { clock } = runtime;
  silenceRoutes(app, runtime, options);
  incidentRoutes(app, runtime, options);
  detectionRoutes(app, runtime, options);

  async function storedAlert(id: string): Promise<Alert> {
    const alert = await records.get(ALERT, id);
    if (!alert) throw new UserError(`No alert has the id ${id}`, 404);
    return alert;
  }

  readRoute(app, "/api/v1/alerts", {
    summary: "Alerts that were open at some time in the range: those still open first, then the newest",
    query: filterQuery.omit({ harnessVersion: true }).extend({
      state: z.enum(["open", "resolved"]).optional(),
      kind: z.string().optional(),
      severity: severitySchema.optional(),
      errorClass: z.string().optional(),
      incidentId: z.string().optional(),
      ...pageFields,
    }),
    answer: z.object({ alerts: z.array(alertViewSchema), ...nextOffsetField }),
    async read({ query }) {
      const { rows, nextOffset } = await paged(query, (page) => listAlerts(db, withRange(query, clock()), page));
      return { alerts: await viewAlerts(records, rows, clock()), nextOffset };
    },
  });

  readRoute(app, "/api/v1/alerts/:id", {
    summary: "One alert, with its timeline",
    params,
    answer: alertDetailSchema,
    async read({ params: { id } }) {
      const stored = await storedAlert(id);
      const others = (await listAlerts(db, { ...ALL_TIME, incidentId: stored.incidentId })).filter(
        (one) => one.id !== id,
      );
      const [alert, ...related] = await viewAlerts(records, [stored, ...others], clock());
      if (!alert) throw new Error("An alert has no view");
      const silences = await records.list(SILENCE, { from: Date.parse(stored.firedAt) });
      const acknowledgements = await acknowledgementsOf(records, stored.incidentId);
      return { alert, related, timeline: timelineOf({ alerts: [stored], acknowledgements, silences, now: clock() }) };
    },
  });

  app.post(
    "/api/v1/alerts/:id/acknowledgement",
    {
      config: { access: "admin" },
      schema: {
        summary: "Take on an alert's incident, which stops its reminders",
        params,
        body: z.strictObject({ author: authorSchema, note: z.string().max(1000).optional() }),
        response: { 200: z.object({ acknowledgement: acknowledgementSchema }) },
      },
    },
    async ({ params: { id }, body }) => ({
      acknowledgement: await acknowledgeIncident(records, await storedAlert(id), body, clock()),
    }),
  );

  app.delete(
    "/api/v1/alerts/:id/acknowledgement",
    {
      config: { access: "admin" },
      schema: {
        summary: "Hand an alert's incident back, for all who took it on",
        params,
        querystring: authorQuery,
        response: { 200: z.object({ acknowledgement: z.null() }) },
      },
    },
    async ({ params: { id }, query }) => {
      await handIncidentBack(records, await storedAlert(id), query.author, clock());
      return { acknowledgement: null };
    },
  );
};
