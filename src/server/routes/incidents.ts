import { z } from "zod";
import { acknowledgementsOf } from "../../alerts/actions.ts";
import { PROGRESS, PROGRESS_ID } from "../../alerts/progress.ts";
import { timelineOf } from "../../alerts/timeline.ts";
import { incidentDetailSchema, viewAlerts } from "../../alerts/view.ts";
import { ALERT } from "../../model/alert.ts";
import { SILENCE } from "../../model/silence.ts";
import { deliveriesAbout } from "../../notify/incident-deliveries.ts";
import { UserError } from "../../shared/errors.ts";
import { readRoute } from "../read-routes.ts";
import type { Routes } from "../route.ts";

export const incidentRoutes: Routes = (app, { store: { records }, clock }) => {
  readRoute(app, "/api/v1/incidents/:id", {
    summary: "An incident's alerts, and its timeline of what fired, who was told and who did what",
    params: z.object({ id: z.string().describe("Its id, or that of any of its alerts") }),
    answer: incidentDetailSchema,
    async read({ params }) {
      const now = clock();
      const id = (await records.get(ALERT, params.id))?.incidentId ?? params.id;
      const alerts = (await records.list(ALERT, { where: { incidentId: id } })).reverse();
      const [first] = alerts;
      if (!first) throw new UserError(`No incident or alert has the id ${id}`, 404);
      const timeline = timelineOf({
        alerts,
        acknowledgements: await acknowledgementsOf(records, id),
        silences: await records.list(SILENCE, { from: Date.parse(first.since) }),
        deliveries: await deliveriesAbout(records, first),
        downtime: (await records.get(PROGRESS, PROGRESS_ID))?.downtime,
        now,
      });
      return { id, alerts: await viewAlerts(records, alerts, now), timeline };
    },
  });
};
