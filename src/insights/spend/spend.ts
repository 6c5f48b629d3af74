import { BILLING_TYPES, type BillingType, type Spend } from "../../model/spend.ts";
import { type Group, groupBy, sumOf } from "../../shared/group-by.ts";
import type { InsightFilter } from "../../store/insights/scope.ts";
import {
  countSessions,
  listSourceShares,
  listSpendCells,
  type SourceShare,
  type SpendCell,
} from "../../store/insights/spend.ts";
import { latestModelCalls } from "../../store/recent.ts";
import type { InsightSource } from "../insight-source.ts";
import { rateCardsFor } from "./prices.ts";

/** The split by source reads each call's context sizes, and is an estimate in any case. Totals are always exact. */
const SOURCE_SAMPLE_CALLS = 20_000;
const TOOLS_LISTED = 100;

type Cells = readonly SpendCell[];

export async function readSpend(source: InsightSource, filter: InsightFilter): Promise<Spend> {
  const { db } = source.store;
  const cards = await rateCardsFor(source, filter);
  const cells = await listSpendCells(db, filter, cards);
  const calls = callsOf(cells);
  const sample = calls > SOURCE_SAMPLE_CALLS ? await latestModelCalls(db, filter, SOURCE_SAMPLE_CALLS) : filter;
  const shares = calls > 0 ? await listSourceShares(db, sample, cards) : [];
  const unpriced = cells.filter((cell) => !isPriced(cell) && cell.callsWithUsage > 0);
  return {
    calls,
    sessions: calls > 0 ? await countSessions(db, filter) : 0,
    ...amountOf(cells),
    cacheHitRate: inputOf(cells) > 0 ? tokensOf(cells, "cachedInput") / inputOf(cells) : null,
    callsWithoutUsage: calls - sumOf(cells, ({ callsWithUsage }) => callsWithUsage),
    unpriced: {
      calls: sumOf(unpriced, ({ callsWithUsage }) => callsWithUsage),
      tokens: amountOf(unpriced).tokens,
      models: [...new Set(unpriced.map(({ model }) => model))].sort(),
    },
    byBilling: BILLING_TYPES.map((type, index) => ({
      type,
      tokens: tokensOf(cells, type),
      costUsd: cells.some(isPriced) ? sumOf(cells, ({ costs }) => costs[index] ?? 0) : null,
      estimated: cells.some(({ price }) => price === "reported"),
    })),
    bySource: bySource(cells, shares),
    sourceSampleCalls: sample.from > filter.from ? SOURCE_SAMPLE_CALLS : calls,
    byModel: groupBy(cells, ({ model }) => model)
      .map(modelSpend)
      .sort(dearestFirst),
    byDay: groupBy(cells, ({ day }) => day).map((day) => ({ day: day[0].day, calls: callsOf(day), ...amountOf(day) })),
  };
}

type Amount = Pick<Spend, "tokens" | "costUsd">;

const isPriced = ({ price }: SpendCell): boolean => price !== "none";
const callsOf = (cells: Cells): number => sumOf(cells, ({ calls }) => calls);
const tokensOf = (cells: Cells, type: BillingType): number =>
  sumOf(cells, ({ tokens }) => tokens[BILLING_TYPES.indexOf(type)] ?? 0);
const inputOf = (cells: Cells): number => amountOf(cells).tokens - tokensOf(cells, "output");
const dearestFirst = (a: Amount, b: Amount): number => (b.costUsd ?? 0) - (a.costUsd ?? 0) || b.tokens - a.tokens;

function amountOf(cells: Cells): Amount {
  return {
    tokens: sumOf(BILLING_TYPES, (type) => tokensOf(cells, type)),
    costUsd: cells.some(isPriced) ? sumOf(cells, ({ costUsd }) => costUsd) : null,
  };
}

function modelSpend(cells: Group<SpendCell>): Spend["byModel"][number] {
  const [commonest] = groupBy(cells.filter(isPriced), ({ price }) => price).sort((a, b) => callsOf(b) - callsOf(a));
  return {
    model: cells[0].model,
    calls: callsOf(cells),
    ...amountOf(cells),
    inputTokens: inputOf(cells),
    cachedInputTokens: tokensOf(cells, "cachedInput"),
    cacheWriteTokens: tokensOf(cells, "cacheWrite"),
    outputTokens: tokensOf(cells, "output"),
    reasoningTokens: sumOf(cells, ({ reasoningTokens }) => reasoningTokens),
    price: commonest?.[0].price ?? "none",
  };
}

/** The sample's shares, scaled so that the sources add up to the exact totals. */
function bySource(cells: Cells, sampled: readonly SourceShare[]): Spend["bySource"] {
  const own = amountOf(cells.filter(({ isSubagent }) => !isSubagent));
  const subagents = amountOf(cells.filter(({ isSubagent }) => isSubagent));
  const shares: readonly SourceShare[] =
    sampled.length > 0 ? foldRareTools(sampled) : [{ source: "unmeasured", tool: "", tokens: 1, costUsd: 1 }];
  const [allTokens, allCost] = [sumOf(shares, ({ tokens }) => tokens), sumOf(shares, ({ costUsd }) => costUsd)];
  const rows = shares.map(({ source, tool, tokens, costUsd }) => {
    const costShare = allCost > 0 ? costUsd / allCost : tokens / allTokens;
    // A source that only unpriced models met has tokens and no cost, which must not read as free.
    const isUnpriced = own.costUsd === null || (costShare === 0 && !cells.every(isPriced));
    return {
      source,
      tool: tool || null,
      tokens: Math.round((own.tokens * tokens) / allTokens),
      costUsd: isUnpriced ? null : (own.costUsd ?? 0) * costShare,
      estimated: true,
    };
  });
  return [...rows, { source: "subagents" as const, tool: null, ...subagents, estimated: false }]
    .filter(({ tokens, costUsd }) => tokens > 0 || (costUsd ?? 0) > 0)
    .sort(dearestFirst);
}

/** Tools past the largest few become one row with no name. */
function foldRareTools(shares: readonly SourceShare[]): SourceShare[] {
  const tools = shares.filter(({ tool }) => tool).sort((a, b) => b.tokens - a.tokens);
  const rare = tools.slice(TOOLS_LISTED);
  const [tokens, costUsd] = [sumOf(rare, (share) => share.tokens), sumOf(rare, (share) => share.costUsd)];
  const rest: SourceShare = { source: "toolResults", tool: "", tokens, costUsd };
  return [...shares.filter(({ tool }) => !tool), ...tools.slice(0, TOOLS_LISTED), rest];
}
