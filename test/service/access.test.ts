import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { FastifyInstance } from "fastify";
import { expect, test } from "vitest";
import { call } from "../support/calls.ts";
import { runCli, serve } from "../support/cli.ts";
import { scratchFolder, testApp } from "../support/runtime.ts";

const TOKENS = { ingest: "ingest-token-0123456789", read: "read-token-0123456789", admin: "admin-token-0123456789" };
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** Every route as Fastify itself was given it, hidden ones too. */
async function appWithRoutes(settings = {}) {
  const routes: { method: "GET"; url: string; access: string | undefined }[] = [];
  const watch = (message: unknown) =>
    (message as { fastify: FastifyInstance }).fastify.addHook("onRoute", ({ method, url, config }) => {
      for (const one of [method].flat()) routes.push({ method: one as "GET", url, access: config?.access });
    });
  subscribe("fastify.initialization", watch);
  const { app } = await testApp({ settings }).finally(() => unsubscribe("fastify.initialization", watch));
  await app.ready();
  const status = async ({ method, url }: (typeof routes)[number], headers = {}) =>
    (await app.inject({ method, url: url.replace(/:\w+|\*/g, "x"), headers })).statusCode;
  return { app, routes, status };
}

// Adding to these two lists opens a route to anyone who can reach the port.
const PUBLIC = ["/healthz", "/readyz", "/api/v1/openapi.json", "/", "/assets/:name"];
const SIGNED = ["/webhooks/slack", "/webhooks/github", "/webhooks/linear"];

test("with tokens, every route but the listed ones refuses no token, a wrong one, and one of another scope", async () => {
  const { app, routes, status } = await appWithRoutes({ tokens: TOKENS });
  const urls = (access: string) => new Set(routes.filter((route) => route.access === access).map(({ url }) => url));
  // The web app's own paths all give its one page, which holds no data.
  const page = (await app.inject("/")).body;
  for (const url of [...urls("public")].filter((open) => !PUBLIC.includes(open))) {
    expect((await app.inject(url)).body, url).toBe(page);
  }
  expect(urls("signed")).toEqual(new Set(SIGNED));
  expect(routes.filter(({ access }) => access === undefined)).toEqual([]);

  const guarded = routes.filter(({ access }) => access !== "public" && access !== "signed");
  expect(guarded.length).toBeGreaterThan(20);
  for (const route of guarded) {
    const name = `${route.method} ${route.url}`;
    expect(await status(route), name).toBe(401);
    expect(await status(route, bearer(`${TOKENS.admin}x`)), name).toBe(401);
    for (const [scope, token] of Object.entries(TOKENS)) {
      const isRefused = [401, 403].includes(await status(route, bearer(token)));
      expect(isRefused, `${name} as ${scope}`).toBe(scope !== "admin" && scope !== route.access);
    }
    // MCP asks by POST, and only reads.
    if (route.access === "read" && route.url !== "/mcp") expect(route.method, name).toMatch(/GET|HEAD/);
  }
  for (const route of routes.filter(({ access }) => access === "signed")) {
    expect(await status(route), `${route.url} unsigned`).toBeGreaterThanOrEqual(400);
  }
});

test("without tokens, no route answers a web page of another site, or one that points its own name here", async () => {
  const { routes, status } = await appWithRoutes();
  for (const route of routes.filter(({ access }) => access !== "signed")) {
    expect(await status(route, { host: "site.example:4318" }), route.url).toBe(403);
    expect(await status(route, { host: "127.0.0.1.site.example" }), route.url).toBe(403);
    for (const origin of ["https://site.example", "null", "http://localhost:3000"]) {
      expect(await status(route, { host: "localhost:4318", origin }), route.url).toBe(403);
    }
  }
  const tools = { method: "GET", url: "/api/v1/tools", access: "read" } as const;
  for (const host of ["localhost:4318", "127.0.0.1:4318", "[::1]:4318"]) {
    expect(await status(tools, { host, origin: `http://${host}` })).toBe(200);
  }
});

test("a path written another way is guarded as the route that it reaches", async () => {
  const { app } = await appWithRoutes({ tokens: TOKENS });
  for (const url of ["/api/v1/%74ools", "/%61pi/v1/tools", "//api/v1/tools", "/api/v1/tools/", "/x/../api/v1/tools"]) {
    expect((await app.inject(url)).body, url).not.toContain('"tools"');
  }
});

test("on an address that other machines can reach, it does not start without tokens", async () => {
  const { code, stderr } = await runCli(["serve", "--host", "0.0.0.0", "--port", "0", "--data", scratchFolder()]);
  expect(code).toBe(1);
  expect(stderr).toContain("the service needs tokens. Set TOOLNINES_ADMIN_TOKEN");
});

test("tokens come from the environment, several to a scope, and none reaches the log or an error", async () => {
  const weak = await runCli(["serve"], { env: { TOOLNINES_READ_TOKEN: "hunter2" } });
  expect(weak.stderr).toMatch(/TOOLNINES_READ_TOKEN.*16 characters/);
  expect(weak.stderr).not.toContain("hunter2");

  const [old, next] = ["old-token-0123456789", "next-token-0123456789"];
  const env = { TOOLNINES_INGEST_TOKEN: `${old}, ${next}`, TOOLNINES_LOG_LEVEL: "debug" };
  const { url, output, stop } = await serve({ env });
  const post = async (token: string, body: string) =>
    (await fetch(`${url}/v1/events`, { method: "POST", headers: bearer(token), body })).status;
  expect(await post(old, JSON.stringify(call("a")))).toBe(200);
  expect(await post(next, "{broken")).toBe(400);
  expect(await post("other-token-0123456789", "{}")).toBe(401);
  const refused = await runCli(["export", "--url", url], { env: { TOOLNINES_TOKEN: old } });
  expect(refused.stderr).toContain("This needs a token with the admin scope");
  await stop();
  expect(output.stderr + output.stdout + refused.stderr).not.toContain("0123456789");
});
