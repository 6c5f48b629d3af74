import swagger from "@fastify/swagger";
import { type FastifyBaseLogger, fastify, LogController } from "fastify";
import { serializerCompiler, validatorCompiler, type ZodTypeProvider } from "fastify-type-provider-zod";
import type { Runtime } from "../service/runtime.ts";
import { SECOND_MS } from "../shared/time.ts";
import { answerError } from "./errors.ts";
import { guardRoutes } from "./guard-hook.ts";
import { openApiOptions } from "./openapi.ts";
import type { App, AppOptions, Routes } from "./route.ts";
import { alertRoutes } from "./routes/alerts.ts";
import { dataRoutes } from "./routes/data.ts";
import { deliveryRoutes } from "./routes/deliveries.ts";
import { eventRoutes } from "./routes/events.ts";
import { groupRoutes } from "./routes/groups.ts";
import { healthRoutes } from "./routes/health.ts";
import { insightRoutes } from "./routes/insights.ts";
import { mcpRoutes } from "./routes/mcp.ts";
import { metricRoutes } from "./routes/metrics.ts";
import { otlpRoutes } from "./routes/otlp.ts";
import { reasoningRoutes } from "./routes/reasoning.ts";
import { releaseRoutes } from "./routes/releases.ts";
import { repairRoutes } from "./routes/repairs.ts";
import { timelineRoutes } from "./routes/timeline.ts";
import { toolRoutes } from "./routes/tools.ts";
import { webRoutes } from "./routes/web.ts";
import { webhookRoutes } from "./routes/webhooks.ts";
import { reportUnknownParameters } from "./unknown-parameters.ts";

const HEALTH_ROUTES: readonly Routes[] = [healthRoutes, metricRoutes];

const ROUTES: readonly Routes[] = [
  ...HEALTH_ROUTES,
  eventRoutes,
  otlpRoutes,
  toolRoutes,
  timelineRoutes,
  groupRoutes,
  alertRoutes,
  deliveryRoutes,
  repairRoutes,
  webhookRoutes,
  reasoningRoutes,
  releaseRoutes,
  insightRoutes,
  dataRoutes,
  mcpRoutes,
  webRoutes,
];

export async function buildApp(runtime: Runtime, options: AppOptions): Promise<App> {
  const requestTimeout = Math.round(runtime.config.requestTimeoutSeconds * SECOND_MS);
  const app = fastify({
    requestTimeout,
    // Node would look for overdue requests only twice a minute.
    http: { requestTimeout, connectionsCheckingInterval: SECOND_MS },
    // Fastify's own 503 has no Retry-After, and a request that has arrived can as well be served.
    return503OnClosing: false,
    loggerInstance: runtime.log.child(
      {},
      { level: runtime.log.level === "silent" ? "silent" : "warn" },
    ) as FastifyBaseLogger,
    logController: new LogController({ disableRequestLogging: true }),
    routerOptions: { maxParamLength: 4096 },
  }).withTypeProvider<ZodTypeProvider>();
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(answerError);
  guardRoutes(app, runtime.config.tokens);
  reportUnknownParameters(app);

  await app.register(swagger, openApiOptions);
  app.get("/api/v1/openapi.json", { config: { access: "public" }, schema: { hide: true } }, () => app.swagger());
  for (const routes of options.healthOnly ? HEALTH_ROUTES : ROUTES) {
    await app.register(async (context: App) => routes(context, runtime, options));
  }
  return app;
}
