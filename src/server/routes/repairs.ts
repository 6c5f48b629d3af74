import { z } from "zod";
import { resultRulesSchema } from "../../classify/settings.ts";
import { repairStateSchema } from "../../model/repair.ts";
import { sweepSchema } from "../../model/sweep.ts";
import { createAnnouncer } from "../../notify/announcer.ts";
import { briefSchema, buildBrief } from "../../repair/brief/brief.ts";
import { briefMarkdown } from "../../repair/brief/markdown.ts";
import { listRepairs } from "../../repair/list.ts";
import { reproductionMarkdown } from "../../repair/reproduce/markdown.ts";
import { reproductionSchema } from "../../repair/reproduce/reproduction.ts";
import {
  closeRepair,
  fileRepair,
  findRepair,
  reasonNotToFile,
  reopenRepair,
  repairToDescribe,
  requestRepairs,
  retryRepair,
} from "../../repair/requests.ts";
import { changesOfSweep, findSweep } from "../../repair/sweep/sweep.ts";
import { repairDetailSchema, repairViewSchema, viewOfRepair, viewsOf } from "../../repair/view.ts";
import { UserError } from "../../shared/errors.ts";
import { listRoute, readRoute } from "../read-routes.ts";
import type { Routes } from "../route.ts";

const params = z.object({ id: z.string() });

const ACTIONS = [
  { action: "reopen", summary: "Reopen a repair, and its issue", act: reopenRepair },
  { action: "file", summary: "File a repair's issue now. The daily cap does not apply.", act: fileRepair },
  {
    action: "retry",
    summary: "Send again the issue, comments and agent's launch that were not taken",
    act: retryRepair,
  },
];

export const repairRoutes: Routes = (app, runtime) => {
  const { records } = runtime.store;

  listRoute(app, "/api/v1/repairs", {
    summary: "Repair tasks: the open ones first, the most harmful at the top",
    query: z.object({
      state: repairStateSchema.optional(),
      service: z.string().optional(),
      environment: z.string().optional(),
      tool: z.string().optional(),
      alertId: z.string().optional(),
    }),
    name: "repairs",
    row: repairViewSchema,
    list: ({ query }, page) => listRepairs(records, query, page),
  });

  app.post(
    "/api/v1/repairs",
    {
      config: { access: "admin" },
      schema: {
        summary: "Ask for a repair of an error group, or of what an alert is about. The daily cap does not apply.",
        body: z.union([z.strictObject({ groupId: z.string() }), z.strictObject({ alertId: z.string() })], {
          error: "expected {groupId} or {alertId}",
        }),
        response: { 200: z.object({ repairs: z.array(repairViewSchema) }) },
      },
    },
    async ({ body }) => ({ repairs: await viewsOf(records, await requestRepairs(runtime, body)) }),
  );

  readRoute(app, "/api/v1/repairs/:id", {
    summary: "One repair. That of an error group has the group's id.",
    params,
    answer: repairDetailSchema,
    async read({ params: { id } }) {
      const repair = await findRepair(runtime, id);
      if (!repair) throw new UserError(`No repair has the id "${id}"`, 404);
      const canBeFiled = !repair.filing && !repair.isRequested && !reasonNotToFile(repair, runtime.config);
      return { ...(await viewOfRepair(records, repair)), canBeFiled };
    },
  });

  readRoute(app, "/api/v1/repairs/:id/brief", {
    summary: "What it takes to reproduce a fault. The id is a repair's, or that of any error group or alert.",
    params,
    answer: z.object({ markdown: z.string(), brief: briefSchema }),
    async read({ params: { id } }) {
      const brief = await buildBrief(runtime, await repairToDescribe(runtime, id));
      return { markdown: briefMarkdown(brief, runtime.config), brief };
    },
  });

  readRoute(app, "/api/v1/repairs/:id/reproduction", {
    summary: "The captured calls that `toolnines reproduce` runs, and their test. It takes the same ids as the brief.",
    params,
    answer: reproductionSchema.extend({
      title: z.string(),
      markdown: z.string().describe("The command, and a test that needs Node alone"),
      resultRules: resultRulesSchema.describe("The setting `hiddenFailures`, by which results are judged"),
    }),
    async read({ params: { id } }) {
      const { problem, reproduction } = await buildBrief(runtime, await repairToDescribe(runtime, id));
      const markdown = reproductionMarkdown(problem.id, reproduction, runtime.config);
      return { ...reproduction, title: problem.title, markdown, resultRules: runtime.config.hiddenFailures };
    },
  });

  app.post(
    "/api/v1/repairs/:id/close",
    {
      config: { access: "admin" },
      schema: {
        summary: "Close a repair that has no issue. One that is closed as fixed is then verified from traffic.",
        params,
        body: z.strictObject({ as: z.enum(["fixed", "declined"]) }),
        response: { 200: repairViewSchema },
      },
    },
    async ({ params: { id }, body }) => viewOfRepair(records, await closeRepair(runtime, id, body.as)),
  );

  for (const { action, summary, act } of ACTIONS) {
    app.post(
      `/api/v1/repairs/:id/${action}`,
      { config: { access: "admin" }, schema: { summary, params, response: { 200: repairViewSchema } } },
      async ({ params: { id } }) => viewOfRepair(records, await act(runtime, id)),
    );
  }

  app.post(
    "/api/v1/sweeps",
    {
      config: { access: "admin" },
      schema: {
        summary: "Sweep the last seven days now: open or update tasks, and post the digest",
        body: z.strictObject({ dryRun: z.boolean().default(false).describe("Only say what it finds") }),
        response: { 200: sweepSchema },
      },
    },
    async ({ body }) => {
      const now = runtime.clock();
      const sweep = await findSweep(runtime, now, now);
      if (!body.dryRun) await records.saveAll(changesOfSweep(createAnnouncer(runtime), sweep, now));
      return sweep;
    },
  );
};
