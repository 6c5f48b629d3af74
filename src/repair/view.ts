import { z } from "zod";
import { type Delivery, deliveryViewSchema } from "../model/delivery.ts";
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
import { listUndelivered } from "./undelivered.ts";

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
  undelivered: deliveryViewSchema
    .pick({ destination: true, reason: true, state: true, error: true, mend: true })
    .nullable()
    .describe("The latest issue or comment that the tracker did not take, or else the launch that the agent did not"),
  isMerged: z.boolean().describe("Its group was merged into another, whose repair tracks the fix"),
  verification,
  history,
});
export type RepairView = z.infer<typeof repairViewSchema>;

/** Parsing drops the fields that only the planner uses. */
function viewOf(
  repair: Repair,
  issue: Issue | null = null,
  agent: AgentRun | null = null,
  undelivered: Delivery | null = null,
): RepairView {
  const isMerged = repair.setAside?.reason === "merged";
  return repairViewSchema.parse({ ...repair, createdAt: iso(repair.createdAt), issue, agent, undelivered, isMerged });
}

export async function viewsOf(records: Records, repairs: readonly Repair[]): Promise<RepairView[]> {
  if (repairs.length === 0) return [];
  const filter = repairs.length <= 1000 ? { ids: repairs.map(({ id }) => id) } : {};
  const issues = new Map((await records.list(ISSUE, filter)).map((issue) => [issue.repairId, issue]));
  const runs = new Map((await records.list(AGENT_RUN, filter)).map((run) => [run.repairId, run]));
  const failed = new Map((await listUndelivered(records, repairs, issues)).reverse().map((one) => [one.subject, one]));
  return repairs.map((repair) => viewOf(repair, issues.get(repair.id), runs.get(repair.id), failed.get(repair.id)));
}

export async function viewOfRepair(records: Records, repair: Repair): Promise<RepairView> {
  const [view] = await viewsOf(records, [repair]);
  return view as RepairView;
}

export const repairDetailSchema = repairViewSchema.extend({
  canBeFiled: z.boolean().describe("It waits for an issue, as past the daily cap, and a tracker would take one now"),
});
export type RepairDetail = z.infer<typeof repairDetailSchema>;
