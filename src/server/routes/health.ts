import { z } from "zod";
import type { Routes } from "../route.ts";

const readiness = z.object({
  ok: z.boolean().describe("Whether every check passes"),
  problems: z.array(z.object({ check: z.string(), problem: z.string() })),
});

export const healthRoutes: Routes = (app, { health }) => {
  app.get(
    "/healthz",
    {
      config: { access: "public" },
      schema: { summary: "Whether the process is alive", response: { 200: z.object({ ok: z.boolean() }) } },
    },
    () => ({ ok: true }),
  );
  app.get(
    "/readyz",
    {
      config: { access: "public" },
      schema: {
        summary: "The service's own trouble. 503 only when this process cannot do its work.",
        response: { 200: readiness, 503: readiness },
      },
    },
    async (_, reply) => {
      const failing = (await health.results()).filter(({ ok }) => !ok);
      reply.code(failing.some(({ stopsWork }) => stopsWork) ? 503 : 200);
      return { ok: failing.length === 0, problems: failing.map(({ name, problem }) => ({ check: name, problem })) };
    },
  );
};
