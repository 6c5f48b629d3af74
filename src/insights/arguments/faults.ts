import { type ArgumentFaults, INVALID_ARGUMENTS } from "../../model/invalid-arguments.ts";
import { groupBy, sumOf } from "../../shared/group-by.ts";
import { wilsonInterval } from "../../shared/proportion.ts";
import type { Database } from "../../store/database.ts";
import type { Filter } from "../../store/filter.ts";
import {
  listModelTotals,
  type ModelTotals,
  type SampledCall,
  sampleCalls,
} from "../../store/insights/invalid-arguments.ts";
import { latestToolCalls } from "../../store/recent.ts";
import { MAX_CALLS_READ } from "../cost/cost.ts";
import { fieldsAtFault } from "./fields.ts";

const FAILURES_READ = 3000;
const ROWS_LISTED = 50;

export function rankFields(failures: readonly SampledCall[]): Pick<ArgumentFaults, "read" | "unnamed" | "fields"> {
  const blamed = failures.map((call) => fieldsAtFault(call).map((fault) => ({ ...call, ...fault })));
  const fields = groupBy(blamed.flat(), (one) => [one.service, one.environment, one.tool, one.field, one.fault])
    .map((own) => {
      const [{ service, environment, tool, field, fault }] = own;
      const models = groupBy(own, ({ model }) => model)
        .map((same) => ({ model: same[0].model, failures: same.length }))
        .sort((a, b) => b.failures - a.failures);
      const sessions = new Set(own.map(({ session }) => session)).size;
      return { service, environment, tool, field, fault, failures: own.length, sessions, models };
    })
    .sort((a, b) => b.sessions - a.sessions || b.failures - a.failures || a.field.localeCompare(b.field));
  const unnamed = blamed.filter((faults) => faults.length === 0).length;
  return { read: failures.length, unnamed, fields: fields.slice(0, ROWS_LISTED) };
}

/** By rate and not by count, or the busiest model would always lead. A session's failures are one piece of evidence. */
export function rankModels(totals: readonly ModelTotals[]): ArgumentFaults["models"] {
  return totals
    .map(({ toolCalls, sessions, lastFailureAt: _, ...row }) => {
      const perSession = row.failures / sessions || 1;
      const interval = wilsonInterval(sessions, toolCalls / perSession);
      return { ...row, rate: { value: row.failures / toolCalls, ...interval, of: toolCalls } };
    })
    .sort((a, b) => b.rate.low - a.rate.low || b.rate.of - a.rate.of || a.model.localeCompare(b.model))
    .slice(0, ROWS_LISTED);
}

/** The fields and models at fault among the InvalidArguments that match the filter. */
export async function readArgumentFaults(db: Database, filter: Filter): Promise<ArgumentFaults> {
  const totals = await listModelTotals(db, filter);
  if (totals.length === 0) return { failures: 0, ...rankFields([]), models: [] };
  const to = Math.min(filter.to, totals.reduce((last, row) => Math.max(last, row.lastFailureAt), 0) + 1);
  const { from } = await latestToolCalls(db, { from: filter.from, to }, MAX_CALLS_READ);
  const sample = await sampleCalls(
    db,
    { ...filter, from, to, errorClass: INVALID_ARGUMENTS },
    { limit: FAILURES_READ },
  );
  return { failures: sumOf(totals, ({ failures }) => failures), ...rankFields(sample), models: rankModels(totals) };
}
