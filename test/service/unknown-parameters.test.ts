import { expect, test } from "vitest";
import { ERASURE } from "../../src/data/erasure.ts";
import { call } from "../support/calls.ts";
import { testApp } from "../support/runtime.ts";

const HEADER = "x-toolnines-ignored-parameters";

test("downloads and changes name the parameters that they ignored, or refuse them when asked to", async () => {
  const { app, runtime } = await testApp();
  await runtime.send([call("a")]);

  const exported = await app.inject("/api/v1/export?from=2026-01-01&form=2027-01-01&%0D%0A%C3%A9=1");
  expect([exported.json().id, exported.headers[HEADER]]).toEqual(["a", "form, %0D%0A%C3%A9"]);
  expect((await app.inject("/api/v1/export?from=2026-01-01")).headers).not.toHaveProperty(HEADER);
  expect((await app.inject("/api/v1/backup?service=ide")).headers[HEADER]).toBe("service");
  const sent = await app.inject({ method: "POST", url: "/v1/events?imprt=backfill", payload: call("b") });
  expect([sent.json().accepted, sent.headers[HEADER]]).toEqual([1, "imprt"]);

  const erase = (search: string, headers = {}) =>
    app.inject({ method: "POST", url: `/api/v1/erasures${search}`, payload: { sessionId: "s" }, headers });
  const strict = { prefer: "wait=5, handling=strict" };
  const refused = await erase("?dryRun=true", strict);
  expect([refused.statusCode, refused.json().error]).toEqual([400, '/api/v1/erasures does not take "dryRun".']);
  expect(await runtime.store.records.list(ERASURE)).toEqual([]);
  expect((await erase("", strict)).json()).toEqual({
    id: expect.any(String),
    requestedAt: expect.any(String),
    finishedAt: null,
    events: 0,
  });
  const warned = await erase("?dryRun=true");
  expect(warned.statusCode).toBe(202);
  expect(warned.json().warnings).toMatchObject([{ kind: "unknown_parameter", parameter: "dryRun" }]);

  type Operation = { operationId: string; responses: object };
  const paths: Record<string, Record<string, Operation>> = (await app.inject("/api/v1/openapi.json")).json().paths;
  const changes = Object.entries(paths).flatMap(([path, { get, ...others }]) =>
    path.startsWith("/api/v1") ? Object.values(others) : [],
  );
  const silent = changes.filter(({ responses }) => !JSON.stringify(responses).includes("unknown_parameter"));
  expect(changes.length).toBeGreaterThan(10);
  expect(silent.map(({ operationId }) => operationId)).toEqual([]);
});
