import { z } from "zod";
import {
  AGENT_RUN,
  type AgentRun,
  agentRunSchema,
  ISSUE,
  type Issue,
  issueSchema,
  problemSchema,
  type Repair,
  repairSchema,
} from "../model/repair.ts";
import { iso } from "../shared/time.ts";
import type { Records } from "../store/records.ts";

const { state, origin, alertIds, harm, schemaChanges, verification, history } = repairSchema.shape;

export const repairViewSchema = problemSchema.extend({
  state,
  origin,
  createdAt: z.iso.datetime(),
  alertIds,
  harm,
  schemaChanges,
  issue: issueSchema.pick({ tracker: true, key: true, url: true }).nullable(),
  agent: z
    .object({ provider: z.string(), ...agentRunSchema.pick({ state: true, url: true, pullRequestUrl: true }).shape })
    .nullable(),
  verification,
  history,
});
export type RepairView = z.infer<typeof repairViewSchema>;

/** Parsing drops the fields that only the planner uses. */
function viewOf(repair: Repair, issue: Issue | null = null, agent: AgentRun | null = null): RepairView {
  return repairViewSchema.parse({ ...repair, createdAt: iso(repair.createdAt), issue, agent });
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
