import { readFileSync } from "node:fs";
import { calcPrice } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { bundledPrices, PRICE_LIST } from "../../src/insights/spend/prices.ts";

test.each([
  ["us.anthropic.claude-opus-4-6-v1", 5.5],
  ["global.anthropic.claude-opus-4-6-v1", 5],
  ["eu.anthropic.claude-sonnet-4-6", 3.3],
  ["bedrock/converse/eu.anthropic.claude-sonnet-4-6", 3.3],
  ["arn:aws:bedrock:us-east-1:1:inference-profile/us.amazon.nova-pro-v1:0", 0.8],
  ["models/gemini-2.5-pro", 1.25],
  ["projects/p/locations/global/publishers/google/models/gemini-2.5-pro", 1.25],
  ["openai/gpt-4o", 2.5],
  ["models/our-own", undefined],
  ["us.acme.our-own", undefined],
])("the input of %s costs %s", (model, price) => {
  expect(bundledPrices(calcPrice, model, Date.parse("2026-10-01"))?.rates[0]).toBe(price);
});

test("the date shown for the prices is that of the installed version", () => {
  const { version } = JSON.parse(readFileSync("node_modules/@pydantic/genai-prices/package.json", "utf8"));
  expect(PRICE_LIST.version, "Update PRICE_LIST with the new release's date").toBe(version);
});
