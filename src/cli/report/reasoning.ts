import type { Rate } from "../../model/clustered-rate.ts";
import { CACHE_CAUSES } from "../../model/reasoning.ts";
import { formatCount, formatPercent, truncate } from "../../shared/format.ts";
import { ALL_TIME } from "../../shared/time.ts";
import { type CacheHealth, listCacheHealth } from "../../store/cache.ts";
import { listLosses, listPreserved, type PreservedReasoning, type ReasoningLoss } from "../../store/reasoning.ts";
import { type Column, shortTable } from "../output.ts";
import { scopeColumn } from "./scope-column.ts";
import type { Section } from "./section.ts";

const CAUSES_SHOWN = 3;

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
  { heading: "Hit rate", cell: ({ hitRate }) => formatPercent(hitRate.rate ?? 0), alignRight: true },
  {
    heading: "Cold misses",
    cell: ({ coldMisses, expectedHits }) =>
      expectedHits > 0 ? `${formatCount(coldMisses)} of ${formatCount(expectedHits)}` : "-",
  },
  {
    heading: "Tokens paid for again",
    cell: ({ causes }) =>
      causes
        .slice(0, CAUSES_SHOWN)
        .map(({ cause, lostTokens }) => `${formatCount(lostTokens)} ${CACHE_CAUSES[cause]}`)
        .join(", "),
  },
];

export const reasoningSection: Section = async ({ store: { db } }) => {
  const reasoning = await listLosses(db, ALL_TIME);
  const preserved = await listPreserved(db, ALL_TIME);
  const cache = await listCacheHealth(db, ALL_TIME);
  return {
    data: { reasoning, preserved, cache },
    text: () =>
      [
        titled("Reasoning handed back to the model", preserved, PRESERVED_COLUMNS),
        titled("Reasoning lost, the newest first", reasoning, LOSS_COLUMNS),
        titled("Prompt cache", cache, CACHE_COLUMNS),
      ]
        .filter(Boolean)
        .join("\n\n"),
  };
};

function titled<Row extends Release>(title: string, rows: readonly Row[], columns: readonly Column<Row>[]): string {
  return shortTable(title, rows, [...scopeColumn(rows), ...RELEASE_COLUMNS, ...columns]);
}

function formatRate({ rate, low, high }: Rate): string {
  return rate === null ? "-" : `${formatPercent(rate)} (${formatPercent(low)} to ${formatPercent(high)})`;
}
