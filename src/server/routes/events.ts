import { z } from "zod";
import { resultRulesSchema } from "../../classify/settings.ts";
import { withRefusals } from "../../intake/body/remarks.ts";
import { WARNING_KEPT_MS } from "../../intake/intake-warnings.ts";
import { INTAKE_WARNING, intakeWarningViewSchema, warningText } from "../../model/intake-warning.ts";
import { iso } from "../../shared/time.ts";
import { takeRawBodies, withBody } from "../raw-body.ts";
import { readRoute } from "../read-routes.ts";
import type { Routes } from "../route.ts";
import { senderOf } from "../sender.ts";

const remarks = z.array(z.object({ line: z.number(), reason: z.string() }));
const answer = z.object({
  accepted: z.number(),
  duplicates: z.number().optional().describe("Of an import: how many of the accepted had been imported before"),
  rejected: remarks,
  warnings: remarks
    .optional()
    .describe("What was ignored, assumed or corrected in accepted events, each at its first line"),
  resultRules: resultRulesSchema.optional().describe("The setting `hiddenFailures`, if it has any entry"),
});

export const eventRoutes: Routes = (app, runtime) => {
  const rules = runtime.config.hiddenFailures;
  // The SDK and `import` judge results where they are, by these rules.
  const resultRules = rules.shapes.length + rules.ignoreTools.length > 0 ? rules : undefined;
  app.get(
    "/v1/result-rules",
    {
      config: { access: "ingest" },
      schema: {
        summary: "The setting `hiddenFailures`, for a sender that judges results itself",
        response: { 200: resultRulesSchema },
      },
    },
    () => rules,
  );

  readRoute(app, "/api/v1/intake-warnings", {
    summary: "Wrong clocks and names counted as (other), in the events of the last hour",
    answer: z.object({ intakeWarnings: z.array(intakeWarningViewSchema) }),
    async read() {
      const recent = await runtime.store.records.list(INTAKE_WARNING);
      const from = iso(runtime.clock() - WARNING_KEPT_MS);
      return {
        intakeWarnings: recent
          .filter(({ lastAt }) => lastAt > from)
          .map((one) => ({ ...one, message: warningText(one) })),
      };
    },
  });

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
      const { intake, uploads } = runtime;
      const { import: mode } = request.query;
      const backfill = mode === "backfill";
      const sender = backfill ? undefined : senderOf(request);
      const { body, receipt } = await withBody(uploads, request, reply, (given) =>
        intake.inTurn(given, async (turn) => {
          const body = await intake.encodeBody(turn, { backfill });
          return { body, receipt: await intake.store(body, { sender, isImport: mode !== undefined }) };
        }),
      );

      const { refusals, duplicates } = receipt;
      const changes = receipt.warnings.map(({ index, reason }) => ({ line: body.lines[index] ?? 1, reason }));
      const warnings = [...body.warnings, ...changes];
      const rejected = withRefusals(body, refusals);
      const [valid, accepted] = [body.lines.length - body.rejected.length, body.lines.length - rejected.length];
      if (accepted > 0)
        return { accepted, rejected, duplicates, resultRules, ...(warnings.length > 0 && { warnings }) };
      // An import goes on after an answer that names its refused events, and stops at an error.
      if (mode && valid > 0) return { accepted, rejected, duplicates };
      return reply.code(400).send({ error: whyNone(valid, rejected.length), accepted, rejected });
    },
  );
};

function whyNone(valid: number, rejected: number): string {
  if (valid > 0) return "No event in the body can be stored";
  return rejected > 0 ? "No event in the body is valid" : "The body holds no events";
}
