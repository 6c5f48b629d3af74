import { BILLING_TYPES, type BillingType, type Spend } from "../../model/spend.ts";
import { type Group, groupBy, sumOf } from "../../shared/group-by.ts";
import type { RateCard } from "../../store/insights/priced-calls.ts";
import type { InsightFilter } from "../../store/insights/scope.ts";
import {
  listSourceShares,
  listSpendCells,
  modelDays,
  readSessionSpend,
  type SourceShare,
  type SpendCell,
} from "../../store/insights/spend.ts";
import { latestModelCalls } from "../../store/recent.ts";
import type { InsightSource } from "../insight-source.ts";
import { PRICE_LIST, pricesOf } from "./prices.ts";

/** The split by source reads each call's context sizes, and is an estimate in any case. Totals are always exact. */
const SOURCE_SAMPLE_CALLS = 20_000;
const TOOLS_LISTED = 100;

type Cells = readonly SpendCell[];

export async function readSpend(source: InsightSource, filter: InsightFilter): Promise<Spend> {
  const { db } = source.store;
  const [called, sample] = await Promise.all([
    modelDays(db, filter),
    latestModelCalls(db, filter, SOURCE_SAMPLE_CALLS),
  ]);
  const prices = await pricesOf(source, called);
  const { cards } = prices;
  const [shares, cells, sessions] =
    called.length > 0
      ? await Promise.all([
          listSourceShares(db, sample, cards),
          listSpendCells(db, filter, prices),
          readSessionSpend(db, filter, prices),
        ])
      : [[], [], { sessions: 0, sessionsWithCost: 0, costPerSessionUsd: null }];
  const calls = callsOf(cells);
  const unpriced = cells.filter((cell) => !isPriced(cell) && cell.callsWithUsage > 0);
  const countedInput = sumOf(cells, (cell) => cell.countedInput);
  return {
    calls,
    ...sessions,
    ...amountOf(cells),
    ...coverageOf(cells),
    cacheHitRate: countedInput > 0 ? sumOf(cells, (cell) => cell.countedCached) / countedInput : null,
    callsWithoutUsage: calls - sumOf(cells, ({ callsWithUsage }) => callsWithUsage),
    callsWithPartialUsage: sumOf(cells, (cell) => cell.callsWithPartialUsage),
    callsWithExcessCache: sumOf(cells, (cell) => cell.callsWithExcessCache),
    priceList: PRICE_LIST,
    unpriced: {
      calls: sumOf(unpriced, ({ callsWithUsage }) => callsWithUsage),
      tokens: amountOf(unpriced).tokens,
      models: [...new Set(unpriced.map(({ model }) => model))].sort(),
    },
    byBilling: byBilling(cells),
    bySource: bySource(cells, shares),
    sourceSampleCalls: sample.from > filter.from ? SOURCE_SAMPLE_CALLS : calls,
    byModel: groupBy(cells, ({ model }) => model)
      .map((own) => modelSpend(own, cards))
      .sort(dearestFirst),
    byDay: groupBy(cells, ({ day }) => day).map((day) => ({
      day: day[0].day,
      calls: callsOf(day),
      ...amountOf(day),
      ...coverageOf(day),
    })),
  };
}

type Amount = Pick<Spend, "tokens" | "costUsd">;

const isPriced = ({ price }: SpendCell): boolean => price !== "none";
const callsOf = (cells: Cells): number => sumOf(cells, ({ calls }) => calls);
const tokensOf = (cells: Cells, type: BillingType): number =>
  sumOf(cells, ({ tokens }) => tokens[BILLING_TYPES.indexOf(type)] ?? 0);
const inputOf = (cells: Cells): number => amountOf(cells).tokens - tokensOf(cells, "output");
const unmeasuredOf = (cells: Cells): number => sumOf(cells, ({ unmeasuredUsd }) => unmeasuredUsd);
const dearestFirst = (a: Amount, b: Amount): number => (b.costUsd ?? 0) - (a.costUsd ?? 0) || b.tokens - a.tokens;

function amountOf(cells: Cells): Amount {
  return {
    tokens: sumOf(BILLING_TYPES, (type) => tokensOf(cells, type)),
    costUsd: cells.some(isPriced) ? sumOf(cells, ({ costUsd }) => costUsd) : null,
  };
}

function coverageOf(cells: Cells): Pick<Spend, "callsWithCost" | "callsWithCacheCount"> {
  return {
    callsWithCost: callsOf(cells.filter(isPriced)),
    callsWithCacheCount: sumOf(cells, (cell) => cell.callsWithCacheCount),
  };
}

function byBilling(cells: Cells): Spend["byBilling"] {
  const rows = BILLING_TYPES.map((type, index) => {
    const tokens = tokensOf(cells, type);
    const priced = cells.filter(isPriced);
    const hasCost = priced.length > 0 && (tokens === 0 || tokensOf(priced, type) > 0);
    return {
      type,
      tokens,
      costUsd: hasCost ? sumOf(cells, ({ costs }) => costs[index] ?? 0) : null,
      estimated: cells.some(({ price, callsWithUsage }) => price === "reported" && callsWithUsage > 0),
    };
  });
  const costUsd = unmeasuredOf(cells);
  return costUsd > 0 ? [...rows, { type: "unmeasured", tokens: 0, costUsd, estimated: false }] : rows;
}

function modelSpend(cells: Group<SpendCell>, cards: readonly RateCard[]): Spend["byModel"][number] {
  const card = cards.findLast(({ model }) => model === cells[0].model);
  const [commonest] = groupBy(cells.filter(isPriced), ({ price }) => price).sort((a, b) => callsOf(b) - callsOf(a));
  return {
    model: cells[0].model,
    calls: callsOf(cells),
    ...amountOf(cells),
    ...coverageOf(cells),
    callsWithUsage: sumOf(cells, (cell) => cell.callsWithUsage),
    inputTokens: inputOf(cells),
    cachedInputTokens: tokensOf(cells, "cachedInput"),
    cacheWriteTokens: tokensOf(cells, "cacheWrite"),
    outputTokens: tokensOf(cells, "output"),
    reasoningTokens: sumOf(cells, ({ reasoningTokens }) => reasoningTokens),
    price: commonest?.[0].price ?? card?.origin ?? "none",
    listedAs: card?.listedAs ?? null,
  };
}

/** The sample's shares, scaled so that the sources add up to the exact totals. */
function bySource(cells: Cells, sampled: readonly SourceShare[]): Spend["bySource"] {
  const ownCells = cells.filter(({ isSubagent }) => !isSubagent);
  const own = amountOf(ownCells);
  const measured = ownCells.filter((cell) => isPriced(cell) && cell.tokens.some(Boolean));
  const measuredUsd = sumOf(measured, ({ costs }) => sumOf(costs, (cost) => cost));
  const subagents = amountOf(cells.filter(({ isSubagent }) => isSubagent));
  const shares: readonly SourceShare[] =
    sampled.length > 0 ? foldRareTools(sampled) : [{ source: "unmeasured", tool: "", tokens: 1, costUsd: 1 }];
  const [allTokens, allCost] = [sumOf(shares, ({ tokens }) => tokens), sumOf(shares, ({ costUsd }) => costUsd)];
  const rows = shares.map(({ source, tool, tokens, costUsd }): Spend["bySource"][number] => {
    const costShare = allCost > 0 ? costUsd / allCost : tokens / allTokens;
    // A source that only unpriced models met has tokens and no cost, which must not read as free.
    const isUnpriced = measured.length === 0 || (costShare === 0 && !cells.every(isPriced));
    return {
      source,
      tool: tool || null,
      tokens: Math.round((own.tokens * tokens) / allTokens),
      costUsd: isUnpriced ? null : measuredUsd * costShare,
      estimated: true,
    };
  });
  const unmeasuredUsd = unmeasuredOf(ownCells);
  if (unmeasuredUsd > 0) {
    const row = rows.find(({ source }) => source === "unmeasured");
    if (row) row.costUsd = (row.costUsd ?? 0) + unmeasuredUsd;
    else rows.push({ source: "unmeasured", tool: null, tokens: 0, costUsd: unmeasuredUsd, estimated: false });
  }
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
