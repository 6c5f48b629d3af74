import fastifyStatic from "@fastify/static";
import { z } from "zod";
import { packagePath, VERSION } from "../../shared/package-files.ts";
import { iso } from "../../shared/time.ts";
import { contentsSchema, describeContents } from "../../store/contents.ts";
import { createGuard } from "../access.ts";
import { readRoute } from "../read-routes.ts";
import type { Routes } from "../route.ts";

/** The first part of each path that the browser app draws. */
const SECTIONS = [
  "alerts",
  "releases",
  "groups",
  "repairs",
  "tools",
  "sessions",
  "reasoning",
  "experiments",
  "spend",
  "advice",
];
const PAGES = ["/", "/setup", ...SECTIONS.flatMap((section) => [`/${section}`, `/${section}/*`])];

/** Programs ask for these, so a miss stays JSON. */
const NOT_PAGES = /^\/(?:api|v1|assets)\//;

const SECURITY_HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script", "style", "img", "font", "connect"].map((kind) => `${kind}-src 'self'`),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  // A link to an issue would otherwise tell its host which session or group was open.
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

const statusSchema = contentsSchema.extend({
  mode: z.enum(["live", "demo", "replay"]),
  version: z.string(),
  now: z.iso.datetime().describe("The service's clock"),
  isAdmin: z.boolean().describe("Whether the caller may use the routes that need an admin token"),
});
export type Status = z.infer<typeof statusSchema>;

export const webRoutes: Routes = async (app, { store, clock, config }, { mode }) => {
  app.addHook("onRequest", async (_request, reply) => void reply.headers(SECURITY_HEADERS));
  await app.register(fastifyStatic, { root: packagePath("dist", "web"), serve: false, preCompressed: true });

  const file = { config: { access: "public" }, schema: { hide: true } } as const;
  for (const page of PAGES) app.get(page, file, (_request, reply) => reply.sendFile("index.html"));
  // The name of an asset holds a digest of its content, so it never goes stale.
  app.get<{ Params: { name: string } }>("/assets/:name", file, ({ params }, reply) =>
    reply.sendFile(params.name, packagePath("dist", "web", "assets"), { immutable: true, maxAge: "1y" }),
  );

  app.setNotFoundHandler(({ method, url, headers }, reply) => {
    reply.code(404);
    const isPage = method === "GET" && headers.accept?.includes("text/html") && !NOT_PAGES.test(url);
    // With a validator, a reload would get an empty 404 in place of a 304.
    if (isPage) return reply.sendFile("index.html", { etag: false, lastModified: false });
    return reply.send({ error: `There is no route ${method} ${url.split("?")[0]}` });
  });

  const guard = createGuard(config.tokens);
  readRoute(app, "/api/v1/status", {
    summary: "What this service is, the span of its events, and the names that they can be filtered by",
    answer: statusSchema,
    read: async ({ headers }) => ({
      mode,
      version: VERSION,
      now: iso(clock()),
      isAdmin: guard("admin", headers) === undefined,
      ...(await describeContents(store.db)),
    }),
  });
};
