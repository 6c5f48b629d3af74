import { expect, test } from "vitest";
import { testApp } from "../support/runtime.ts";

test("the app's files need no token and come under a strict policy, and nothing else is served", async () => {
  const { app } = await testApp({ settings: { tokens: { admin: ["a".repeat(32)] } } });
  const page = await app.inject("/tools/a%2Fb.json");
  expect(page.statusCode).toBe(200);
  expect(page.headers["content-security-policy"]).toContain("default-src 'none'");
  expect(page.headers["content-security-policy"]).not.toMatch(/unsafe|data:|\*/);

  const asBrowser = { headers: { accept: "text/html" } };
  expect(await app.inject({ url: "/no/such", ...asBrowser })).toMatchObject({ statusCode: 404, body: page.body });
  expect((await app.inject({ url: "/api/v1/gone", ...asBrowser })).json().error).toMatch(/no route GET/);

  const [script] = /\/assets\/[^"]+\.js/.exec(page.body) ?? [];
  const { headers } = await app.inject({ url: script, headers: { "accept-encoding": "br, gzip" } });
  expect(headers).toMatchObject({ "content-encoding": "gzip", "cache-control": expect.stringContaining("immutable") });
  expect((await app.inject({ url: script })).headers).not.toHaveProperty("content-encoding");
  for (const url of ["/assets/gone.js", "/assets/..%2F..%2Fconfig.schema.json", "/api/v1/gone", "/api/v1/status"]) {
    expect((await app.inject(url)).statusCode, url).toBeOneOf([401, 403, 404]);
  }
});

test("OpenAPI describes every route of the API, and each list that takes an offset gives the next", async () => {
  const { app } = await testApp();
  const { paths } = (await app.inject("/api/v1/openapi.json")).json();
  const operations = Object.entries(paths)
    .filter(([path]) => path.startsWith("/api/v1/"))
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, one]) => ({ name: `${method} ${path}`, ...one })),
    );
  expect(operations.map(({ name }) => name)).toContain("get /api/v1/series");
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  expect(paths["/healthz"].get.security).toEqual([]);
  expect(paths["/api/v1/groups/{id}/class"].put).toMatchObject({
    operationId: "putGroupsByIdClass",
    security: [{ token: [] }],
    description: expect.stringContaining("admin scope"),
    responses: { 200: {}, default: { content: { "application/json": { schema: { required: ["error"] } } } } },
  });
  for (const { name, summary, responses, parameters = [] } of operations) {
    expect(summary, name).toBeTruthy();
    const schema = responses[200]?.content?.["application/json"]?.schema;
    const isPaged = parameters.some((parameter) => parameter.name === "offset");
    expect(Boolean(schema?.properties?.nextOffset), name).toBe(isPaged);
  }
});
