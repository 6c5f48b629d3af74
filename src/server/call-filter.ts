import { z } from "zod";
import type { AnswerWarning } from "../model/answer-warning.ts";
import { type Label, labelNameOf, parseLabel } from "../model/label.ts";
import { counted, formatTime } from "../shared/format.ts";
import type { Clock } from "../shared/time.ts";
import type { Filter } from "../store/filter.ts";
import { countExpiredCalls } from "../store/labels.ts";
import type { Store } from "../store/store.ts";
import { filterQuery, withRange } from "./route.ts";

const MAX_LABELS = 16;

export const labelField = {
  label: z
    .union([z.string(), z.array(z.string()).max(MAX_LABELS)])
    .transform((given, context): Label[] => {
      const labels = [given].flat().map(parseLabel);
      if (labels.includes(undefined)) context.addIssue("expected NAME=VALUE, such as os=linux");
      return labels.flatMap((label) => label ?? []);
    })
    .optional()
    .describe("`NAME=VALUE`, or `NAME=` for calls without the label. It may be repeated, and all must hold."),
};

/** What tool calls can be narrowed by. */
export const callQuery = filterQuery.extend({
  mcpServer: z.string().optional().describe("The tools named `mcp__SERVER__…`; empty for all other tools"),
  ...labelField,
});

interface CallRequest<Query> {
  query: Query;
  warn(warning: AnswerWarning): void;
}

type CallQuery = Omit<Filter, "from" | "to"> & { from?: number | undefined; to?: number | undefined; by?: string };

/** The query with its range filled in. Warns when it needs the labels of calls that are kept only as totals. */
export async function callFilter<Query extends CallQuery>(
  { store, clock }: { store: Store; clock: Clock },
  { query, warn }: CallRequest<Query>,
): Promise<Query & Filter> {
  const filter = withRange(query, clock());
  if (!query.label && labelNameOf(query.by) === undefined) return filter;
  const { calls, lastAt } = await countExpiredCalls(store.db, filter, await store.rollups.sealedBefore());
  if (calls > 0) {
    const message =
      `The range reaches past the stored labels. Left out: ${counted(calls, "call")} up to ${formatTime(lastAt)}, ` +
      "of which only totals are kept.";
    warn({ kind: "labels_expired", message });
  }
  return filter;
}
