import { z } from "zod";
import { failuresOfClass } from "../model/failure-counts.ts";
import { entryOf, pairKey } from "../shared/maps.ts";
import { ninesOf, ninesSchema } from "../shared/nines.ts";
import { DAY_MS } from "../shared/time.ts";
import type { Database } from "../store/database.ts";
import type { Filter } from "../store/filter.ts";
import { listTools, type ToolHealth } from "../store/tools.ts";
import type { Objective } from "./kinds/objective-burn.ts";
import { budgetOf, isCounted, isInScope } from "./kinds/objective-burn.ts";

export const objectiveStatusSchema = z.object({
  name: z.string(),
  service: z.string(),
  environment: z.string(),
  tool: z.string().nullable(),
  model: z.string().nullable(),
  classes: z.array(z.string()),
  nines: z.number().describe("The target"),
  days: z.number(),
  calls: z.number(),
  failures: z.number(),
  achieved: ninesSchema,
  budgetLeft: z.number().describe("The share of the allowed failures that is unspent; below 0 when overspent"),
});
export type ObjectiveStatus = z.infer<typeof objectiveStatusSchema>;

/** Each objective over its period up to `to`, for each service and environment that has calls in the filter. */
export async function listObjectives(
  db: Database,
  objectives: readonly Objective[],
  filter: Omit<Filter, "from" | "errorClass" | "groupId">,
): Promise<ObjectiveStatus[]> {
  const statuses: ObjectiveStatus[] = [];
  for (const objective of objectives) {
    const { name, classes, nines, days, tool = null, model = null } = objective;
    const scopes = new Map<string, Pick<ToolHealth, "service" | "environment" | "calls" | "failures">>();
    for (const row of await listTools(db, { ...filter, from: Math.max(0, filter.to - days * DAY_MS) })) {
      if (!isInScope(objective, row) || !isCounted(objective, row)) continue;
      const { service, environment } = row;
      const total = entryOf(scopes, pairKey(service, environment), () => ({
        service,
        environment,
        calls: 0,
        failures: 0,
      }));
      total.calls += row.calls;
      for (const errorClass of new Set(classes)) total.failures += failuresOfClass(row, errorClass);
    }
    for (const total of scopes.values()) {
      const budgetLeft = 1 - total.failures / (total.calls * budgetOf(objective));
      statuses.push({
        name,
        tool,
        model,
        classes,
        nines,
        days,
        ...total,
        achieved: ninesOf(total.failures, total.calls),
        budgetLeft,
      });
    }
  }
  return statuses;
}
