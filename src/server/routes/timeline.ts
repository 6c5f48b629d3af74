import { z } from "zod";
import { storedCallSchema } from "../../store/calls.ts";
import {
  listSubagents,
  listTimelineCalls,
  MAX_SUBAGENTS,
  positionOfCall,
  timelineTotalsSchema,
  totalsOfTimeline,
} from "../../store/timeline.ts";
import { readRoute } from "../read-routes.ts";
import { nextOffsetField, paged, pageFields, type Routes } from "../route.ts";

const timelineSchema = z.object({
  sessionId: z.string().describe("As it is stored. A call with another is a subagent's."),
  calls: z.array(storedCallSchema),
  totals: timelineTotalsSchema.nullable().describe("Of all its calls, whatever the page and `failed`"),
  offset: z.number().describe("Of this page"),
  ...nextOffsetField,
});
export type TimelinePage = z.infer<typeof timelineSchema>;

export const timelineRoutes: Routes = (app, { store: { db }, identifiers }) => {
  readRoute(app, "/api/v1/sessions/:id/calls", {
    summary: "A session's tool calls, in the order in which they began",
    params: z.object({ id: z.string() }),
    query: z.object({
      subagents: z.stringbool().default(false).describe("With the calls of its subagents, and of theirs"),
      failed: z.stringbool().default(false).describe("Only the calls that failed"),
      call: z.string().optional().describe("In place of `offset`: the page that holds this call of the session"),
      ...pageFields,
    }),
    answer: timelineSchema,
    async read({ params, query, warn }) {
      const sessionId = identifiers.session(params.id);
      const found = query.subagents ? await listSubagents(db, sessionId) : [];
      if (found.length > MAX_SUBAGENTS) {
        const message = `Only the first ${MAX_SUBAGENTS} subagents are included.`;
        warn({ kind: "too_many_subagents", parameter: "subagents", message });
      }
      const subagents = found.slice(0, MAX_SUBAGENTS);
      const timeline = { sessionIds: [sessionId, ...subagents], failedOnly: query.failed };

      let { limit, offset } = query;
      if (query.call !== undefined) {
        const position = await positionOfCall(db, timeline, { sessionId, id: query.call });
        if (position !== undefined) offset = position - (position % limit);
        else
          warn({
            kind: "call_not_found",
            parameter: "call",
            message: "The call that was asked for is not among these. It may have expired.",
          });
      }
      const { rows, nextOffset } = await paged({ limit, offset }, (page) => listTimelineCalls(db, timeline, page));
      return { sessionId, calls: rows, totals: await totalsOfTimeline(db, sessionId, subagents), offset, nextOffset };
    },
  });
};
