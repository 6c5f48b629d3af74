import { z } from "zod";
import { iso } from "../shared/time.ts";
import type { Records } from "../store/records.ts";
import {
  AGENT_RUN,
  type AgentRun,
  harmSchema,
  ISSUE,
  type Issue,
  newsSchema,
  originSchema,
  problemSchema,
  type Repair,
  repairStateSchema,
  trackerSchema,
  verificationSchema,
} from "./records.ts";

export const repairViewSchema = problemSchema.extend({
  state: repairStateSchema,
  origin: originSchema,
  createdAt: z.iso.datetime(),
  alertIds: z.array(z.string()),
  harm: harmSchema,
  issue: z.object({ tracker: trackerSchema, key: z.string(), url: z.string() }).nullable(),
  agent: z
    .object({
      provider: z.string(),
      state: z.enum(["running", "finished", "failed", "timed_out"]),
      url: z.string().nullable(),
      pullRequestUrl: z.string().nullable(),
    })
    .nullable(),
  verification: verificationSchema.nullable().describe("Null unless it is verifying or verified"),
  history: z.array(newsSchema).describe("The oldest first"),
});
export type RepairView = z.infer<typeof repairViewSchema>;

function viewOf(repair: Repair, issue: Issue | undefined, run: AgentRun | undefined): RepairView {
  // Parsing drops the fields that are the planner's own business.
  return repairViewSchema.parse({
    ...repair,
    createdAt: iso(repair.createdAt),
    issue: issue ?? null,
    agent: run ?? null,
  });
}

export async function viewsOf(records: Records, repairs: readonly Repair[]): Promise<RepairView[]> {
  if (repairs.length === 0) return [];
  const filter = repairs.length <= 1000 ? { ids: repairs.map(({ id }) => id) } : {};
  const issues = new Map((await records.list(ISSUE, filter)).map((issue) => [issue.repairId, issue]));
  const runs = new Map((await records.list(AGENT_RUN, filter)).map((run) => [run.repairId, run]));
  return repairs.map((repair) => viewOf(repair, issues.get(repair.id), runs.get(repair.id)));
}

export async function viewOfRepair(records: Records, repair: Repair): Promise<RepairView> {
  return viewOf(repair, await records.get(ISSUE, repair.id), await records.get(AGENT_RUN, repair.id));
}
