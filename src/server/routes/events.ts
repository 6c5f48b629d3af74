import { z } from "zod";
import type { Event } from "../../events/event.ts";
import { parseEventBody } from "../../intake/event-body.ts";
import type { Runtime } from "../../service/runtime.ts";
import { notYetImported, rememberImported } from "../../store/import-ledger.ts";
import { bodyBytes, takeRawBodies } from "../raw-body.ts";
import type { Routes } from "../route.ts";

const remarks = z.array(z.object({ line: z.number(), reason: z.string() }));
const answer = z.object({
  accepted: z.number(),
  duplicates: z.number().optional().describe("Of an import: how many of the accepted had been imported before"),
  rejected: remarks,
  warnings: remarks.optional().describe("What was ignored or assumed in accepted events, each at its first line"),
});

export const eventRoutes: Routes = (app, runtime) => {
  takeRawBodies(app);
  app.post(
    "/v1/events",
    {
      config: { access: "ingest" },
      schema: {
        summary: "Take events as JSON Lines, a JSON array or one object, gzipped or not",
        querystring: z.object({
          import: z
            .enum(["backfill", "live"])
            .optional()
            .describe("Drop events that were imported before, whatever their time. Backfill pages nobody."),
        }),
        response: { 200: answer, 400: answer.partial().extend({ error: z.string() }) },
      },
    },
    async (request, reply) => {
      const { events, rejected, warnings } = parseEventBody(await bodyBytes(request), runtime.clock());
      if (events.length === 0) {
        const error = rejected.length > 0 ? "No event in the body is valid" : "The body holds no events";
        return reply.code(400).send({ error, accepted: 0, rejected });
      }
      const taken = { accepted: events.length, rejected, ...(warnings.length > 0 && { warnings }) };
      if (request.query.import) {
        const duplicates = await importEvents(runtime, events, request.query.import === "backfill");
        return { ...taken, duplicates };
      }
      // An await would keep every waiting request's events alive, for the collector to copy.
      return runtime.intake.accept(events).then(() => taken);
    },
  );
};

async function importEvents({ intake, store }: Runtime, events: readonly Event[], backfill: boolean): Promise<number> {
  const rows = await notYetImported(store.db, intake.toRows(events, { backfill }));
  await intake.write(rows);
  await rememberImported(store.db, rows);
  return events.length - rows.length;
}
