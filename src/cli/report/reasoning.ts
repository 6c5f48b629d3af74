import { formatUsd } from "../../insights/format.ts";
import { readCacheHealth } from "../../insights/spend/cache-costs.ts";
import { partOf } from "../../insights/spend/coverage.ts";
import type { Rate } from "../../model/clustered-rate.ts";
import { CACHE_CAUSES, CACHE_REMEDIES, WHERE_TO_LOOK } from "../../model/reasoning.ts";
import { formatCount, formatPercent, truncate } from "../../shared/format.ts";
import { ALL_TIME } from "../../shared/time.ts";
import type { CacheHealth } from "../../store/cache.ts";
import { listLosses, listPreserved, type PreservedReasoning, type ReasoningLoss } from "../../store/reasoning.ts";
import { type Column, shortTable } from "../output.ts";
import { scopeColumn } from "./scope-column.ts";
import type { Section } from "./section.ts";

type Release = Pick<CacheHealth, "service" | "environment" | "model" | "harnessVersion">;

const RELEASE_COLUMNS: readonly Column<Release>[] = [
  { heading: "Model", cell: ({ model }) => truncate(model, 28) },
  { heading: "Version", cell: ({ harnessVersion }) => truncate(harnessVersion, 16) || "-" },
];

const PRESERVED_COLUMNS: readonly Column<PreservedReasoning>[] = [
  { heading: "Requests", cell: ({ calls }) => formatCount(calls), alignRight: true },
  { heading: "Preserved (95% interval)", cell: ({ share }) => formatRate(share) },
  { heading: "Cannot tell", cell: ({ cannotTell }) => formatCount(cannotTell), alignRight: true },
];

const LOSS_COLUMNS: readonly Column<ReasoningLoss>[] = [
  { heading: "Session", cell: ({ sessionId }) => truncate(sessionId, 36) },
  { heading: "Request", cell: ({ eventId }) => truncate(eventId, 28) },
  { heading: "Loss", cell: ({ kind, step }) => (step === null ? kind : `step ${step} ${kind}`) },
  { heading: "Provider", cell: ({ refused }) => (refused ? "refused" : "accepted") },
];

const CACHE_COLUMNS: readonly Column<CacheHealth>[] = [
  { heading: "Calls", cell: ({ calls }) => formatCount(calls), alignRight: true },
  {
    heading: "Hit rate",
    cell: ({ hitRate }) => (hitRate.rate === null ? "-" : formatPercent(hitRate.rate)),
    alignRight: true,
  },
  {
    heading: "Cold misses",
    cell: ({ coldMisses, expectedHits }) =>
      expectedHits > 0 ? `${formatCount(coldMisses)} of ${formatCount(expectedHits)}` : "-",
  },
];

const CAUSE_COLUMNS: readonly Column<CacheHealth["causes"][number]>[] = [
  { heading: "Cause", cell: ({ cause }) => CACHE_CAUSES[cause] },
  { heading: "Tokens paid for again", cell: ({ lostTokens }) => formatCount(lostTokens), alignRight: true },
  { heading: "Share", cell: ({ share }) => formatPercent(share), alignRight: true },
  { heading: "Cost", cell: ({ lostUsd }) => formatUsd(lostUsd), alignRight: true },
  { heading: "Over", cell: ({ pricedCalls, calls }) => partOf(pricedCalls || calls, calls, "call") },
  { heading: "Latest session", cell: ({ latest }) => truncate(latest.sessionId, 36) },
];

export const reasoningSection: Section = async (runtime) => {
  const { db } = runtime.store;
  const reasoning = await listLosses(db, ALL_TIME);
  const preserved = await listPreserved(db, ALL_TIME);
  const cache = await readCacheHealth(runtime, ALL_TIME);
  const causes = cache.flatMap((release) => release.causes.map((cause) => ({ ...release, ...cause })));
  return {
    data: { reasoning, preserved, cache },
    text: () =>
      [
        titled("Reasoning handed back to the model", preserved, PRESERVED_COLUMNS),
        titled("Reasoning lost, the newest first", reasoning, LOSS_COLUMNS),
        eachOnce(reasoning.map(({ kind }) => `  ${kind}: ${WHERE_TO_LOOK[kind]}`)),
        titled("Prompt cache, over the calls that gave a cache count", cache, CACHE_COLUMNS),
        titled("What broke the cache", causes, CAUSE_COLUMNS),
        eachOnce(causes.map(({ cause }) => `  ${CACHE_CAUSES[cause]}: ${CACHE_REMEDIES[cause]}`)),
      ]
        .filter(Boolean)
        .join("\n\n"),
  };
};

const eachOnce = (lines: readonly string[]): string => [...new Set(lines)].join("\n");

function titled<Row extends Release>(
  title: string,
  rows: readonly Row[],
  columns: readonly Column<NoInfer<Row>>[],
): string {
  return shortTable(title, rows, [...scopeColumn(rows), ...RELEASE_COLUMNS, ...columns]);
}

function formatRate({ rate, low, high }: Rate): string {
  return rate === null ? "-" : `${formatPercent(rate)} (${formatPercent(low)} to ${formatPercent(high)})`;
}
