import type { ModelPrice, PriceOptions } from "@pydantic/genai-prices";
import { stableId } from "../../shared/digest.ts";
import { HOUR_MS } from "../../shared/time.ts";
import type { Pricing } from "../../store/hourly/counter.ts";
import type { Prices } from "../../store/hourly/totals.ts";
import type { RateCard, Rates } from "../../store/insights/priced-calls.ts";
import type { InsightFilter } from "../../store/insights/scope.ts";
import { type ModelDays, modelDays } from "../../store/insights/spend.ts";
import type { InsightSource } from "../insight-source.ts";
import type { InsightSettings } from "../settings.ts";

type CalcPrice = typeof import("@pydantic/genai-prices").calcPrice;
type ModelPrices = Pick<RateCard, "origin" | "listedAs" | "rates" | "longAbove" | "longRates">;

/** The package states no date of its own, so its version is pinned, and this is the day of that release. */
export const PRICE_LIST = { name: "genai-prices", version: "0.1.13", date: "2026-10-15" };

/** A few providers charge less at night. A day is priced at its noon, UTC. */
const PRICED_AT_MS = 12 * HOUR_MS;

/** Anthropic bills a write for an hour at twice the input price. Some resellers' entries lack that price. */
const HOUR_WRITE_FACTOR = 2;

/** The prices of the models called in the range, each as it stood on the days of the calls. */
export async function rateCardsFor(source: InsightSource, filter: InsightFilter): Promise<RateCard[]> {
  return rateCardsOf(source, await modelDays(source.store.db, filter));
}

async function rateCardsOf({ config }: InsightSource, called: readonly ModelDays[]): Promise<RateCard[]> {
  if (called.length === 0) return [];
  // A megabyte of data, so it is loaded only when there is something to price. It fetches nothing unless told to.
  const { calcPrice } = await import("@pydantic/genai-prices");
  return called.flatMap(({ model, days }) => {
    const cards: RateCard[] = [];
    let previous: string | undefined;
    for (const since of days) {
      const prices = configuredPrices(config.prices, model) ?? bundledPrices(calcPrice, model, since + PRICED_AT_MS);
      if (prices && JSON.stringify(prices) !== previous) cards.push({ model, since, ...prices });
      previous = JSON.stringify(prices);
    }
    return cards;
  });
}

/** Raise it when a change to this program prices a stored call differently, so that stored totals are counted again. */
const PRICING_VERSION = 1;

export const priceRevision = ({ prices }: InsightSettings): string =>
  stableId(JSON.stringify([PRICING_VERSION, PRICE_LIST.version, prices]));

export async function pricesFor(source: InsightSource, filter: InsightFilter): Promise<Prices> {
  return pricesOf(source, await modelDays(source.store.db, filter));
}

export async function pricesOf(source: InsightSource, called: readonly ModelDays[]): Promise<Prices> {
  return { revision: priceRevision(source.config), cards: await rateCardsOf(source, called) };
}

export function pricingOf(source: InsightSource): Pricing {
  return { revision: priceRevision(source.config), cardsFor: (range) => rateCardsFor(source, range) };
}

function configuredPrices(table: InsightSettings["prices"], model: string): ModelPrices | undefined {
  const entry = Object.hasOwn(table, model) ? table[model] : undefined;
  if (!entry) return undefined;
  const { input, output, cachedInput = input, cacheWrite = input, cacheWrite1h = cacheWrite } = entry;
  const rates: Rates = [input, cachedInput, cacheWrite, output, cacheWrite1h];
  return { origin: "settings", rates, longAbove: 0, longRates: rates };
}

export function bundledPrices(calcPrice: CalcPrice, model: string, time: number): ModelPrices | undefined {
  for (const [id, options] of spellings(model)) {
    const found = calcPrice({}, id, { ...options, timestamp: new Date(time) });
    // The library also lists models that it has no price for, and gives their cost as 0.
    if (found?.model_price.input_mtok === undefined) continue;
    return { ...fromLibrary(found.model_price), listedAs: `${found.provider.id}/${found.model.id}` };
  }
  return undefined;
}

/** `anthropic.claude-…`, with or without a region before it, alone or at the end of an ARN or a router's path. */
const BEDROCK_NAME = /(?:^|^(?:arn:aws|[\w-]*bedrock).*\/)((?:[a-z-]+\.){1,2}[a-z][^/]*)$/;
/** `models/gemini-…` of the Gemini API, and `…/publishers/google/models/gemini-…` of Vertex AI. */
const GOOGLE_NAME = /(?:^|^(?:gemini|google)\/|publishers\/[^/]+\/)models\/([^/]+)$/;

/** The library knows each provider's aliases. It only needs to be told whose name this is, without the path. */
function spellings(model: string): [string, PriceOptions][] {
  const [onBedrock, onGoogle] = [BEDROCK_NAME, GOOGLE_NAME].map((pattern) => pattern.exec(model)?.[1]);
  if (onGoogle) return [[onGoogle, { providerId: "google" }]];
  const slash = model.indexOf("/");
  const asWritten: [string, PriceOptions][] =
    slash < 0
      ? [[model, {}]]
      : [
          [model.slice(slash + 1), { providerId: model.slice(0, slash) }],
          [model, { providerId: "openrouter" }],
        ];
  return onBedrock ? [[onBedrock, { providerId: "aws" }], ...asWritten] : asWritten;
}

type Price = ModelPrice["input_mtok"];

function scaled(price: Price, factor: number): Price {
  if (typeof price !== "object") return price && price * factor;
  const tiers = price.tiers.map((tier) => ({ ...tier, price: tier.price * factor }));
  return { ...price, base: price.base * factor, tiers };
}

function fromLibrary(price: ModelPrice): ModelPrices {
  const input = price.input_mtok;
  const write = price.cache_write_mtok;
  const hourWrite = price.cache_write_1h_mtok ?? (write === undefined ? input : scaled(input, HOUR_WRITE_FACTOR));
  const entries = [input, price.cache_read_mtok ?? input, write ?? input, price.output_mtok, hourWrite];
  const firstTiers = entries.map((entry) => (typeof entry === "object" ? entry.tiers[0] : undefined));
  const rates = entries.map((entry) => (typeof entry === "object" ? entry.base : (entry ?? 0))) as Rates;
  return {
    origin: "bundled",
    rates,
    longAbove: firstTiers.find(Boolean)?.start ?? 0,
    longRates: rates.map((rate, index) => firstTiers[index]?.price ?? rate) as Rates,
  };
}
