import type { Routes } from "../route.ts";

export const metricRoutes: Routes = (app, { metrics }) => {
  app.get("/metrics", { config: { access: "read" }, schema: { summary: "Prometheus metrics" } }, (_, reply) => {
    reply.type(metrics.contentType);
    return metrics.metrics();
  });
};
