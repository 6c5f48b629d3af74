import type { Routes } from "../route.ts";

export const healthRoutes: Routes = (app, { store }) => {
  app.get("/healthz", { config: { access: "public" } }, () => ({ ok: true }));
  app.get("/readyz", { config: { access: "public" } }, async () => {
    await store.db.rows("SELECT 1");
    return { ok: true };
  });
};
