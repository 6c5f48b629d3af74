import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { z } from "zod";
import { backupStream } from "../../data/backup.ts";
import { ERASURE, type Erasure, erasureViewSchema } from "../../data/erasure.ts";
import { exportLines } from "../../data/export.ts";
import { name } from "../../events/common.ts";
import { UserError } from "../../shared/errors.ts";
import { ALL_TIME, iso } from "../../shared/time.ts";
import { put } from "../../store/records.ts";
import { REFUSED_EVENT, refusedEventSchema } from "../../store/refused-events.ts";
import { readRoute } from "../read-routes.ts";
import { type Routes, rangeQuery } from "../route.ts";

const MAX_REFUSED_EVENTS = 200;

const erasureRequest = z
  .strictObject({ userId: name.optional(), sessionId: name.optional() })
  .refine(({ userId, sessionId }) => (userId === undefined) !== (sessionId === undefined), {
    error: "give either userId or sessionId",
  });

export const dataRoutes: Routes = (app, { store, clock, identifiers }) => {
  const config = { access: "admin" } as const;

  app.get("/api/v1/backup", { config, schema: { summary: "The whole store, for `toolnines restore`" } }, (_, reply) =>
    reply.type("application/gzip").send(backupStream(store.db, clock())),
  );

  app.get(
    "/api/v1/export",
    {
      config,
      schema: {
        summary: "Stored events as JSON Lines; all of them unless a range is given",
        querystring: z.object({ from: rangeQuery.shape.from.describe("ISO time"), to: rangeQuery.shape.to }),
      },
    },
    ({ query: { from = ALL_TIME.from, to = ALL_TIME.to } }, reply) =>
      reply
        .type("application/x-ndjson")
        .send(Readable.from(exportLines(store.db, { from, to }), { objectMode: false })),
  );

  readRoute(app, "/api/v1/refused-events", {
    ...config,
    summary: `The latest ${MAX_REFUSED_EVENTS} valid events that the store would not take, with the reasons`,
    answer: z.object({ refusedEvents: z.array(refusedEventSchema) }),
    read: async () => ({ refusedEvents: await store.records.list(REFUSED_EVENT, { limit: MAX_REFUSED_EVENTS }) }),
  });

  app.post(
    "/api/v1/erasures",
    {
      config,
      schema: {
        summary: "Erase a user's or a session's events, and count the totals again",
        body: erasureRequest,
        response: { 202: erasureViewSchema },
      },
    },
    async ({ body: { userId, sessionId } }, reply) => {
      const erasure: Erasure = {
        ...{ id: randomUUID(), requestedAt: iso(clock()), finishedAt: null, events: 0, minutes: [], traces: [] },
        userHash: userId === undefined ? null : identifiers.user(userId),
        sessions: sessionId === undefined ? [] : [identifiers.session(sessionId)],
      };
      await store.records.save(put(ERASURE, erasure));
      return reply.code(202).send(erasure);
    },
  );

  readRoute(app, "/api/v1/erasures/:id", {
    ...config,
    summary: "Whether an erasure has finished",
    params: z.object({ id: z.string() }),
    answer: erasureViewSchema,
    async read({ params }) {
      const erasure = await store.records.get(ERASURE, params.id);
      if (!erasure) throw new UserError("No erasure has this id", 404);
      return erasure;
    },
  });
};
