import { z } from "zod";
import { DELIVERY, deliveryViewSchema, viewOfDelivery } from "../../model/delivery.ts";
import { failingDestinations, failingSchema } from "../../outbox/health.ts";
import { readRoute } from "../read-routes.ts";
import { nextOffsetField, paged, pageFields, type Routes } from "../route.ts";

export const deliveryRoutes: Routes = (app, { store: { records }, clock }) => {
  readRoute(app, "/api/v1/deliveries", {
    summary: "What was sent or waits to be, the newest first, and the destinations that are failing",
    query: z.object({
      destination: z.string().optional(),
      state: deliveryViewSchema.shape.state.optional(),
      subject: z.string().optional().describe("An alert's incidentId, or the id of a repair or a sweep"),
      ...pageFields,
    }),
    answer: z.object({
      deliveries: z.array(deliveryViewSchema),
      failing: z.array(failingSchema),
      ...nextOffsetField,
    }),
    async read({ query }) {
      const where = { destination: query.destination, state: query.state, subject: query.subject };
      const { rows, nextOffset } = await paged(query, (page) => records.list(DELIVERY, { where, ...page }));
      return { deliveries: rows.map(viewOfDelivery), failing: await failingDestinations(records, clock()), nextOffset };
    },
  });
};
