// How often the shipped rules give the right class, and fingerprints the right group, on the cases in bench/cases.
// `node bench/accuracy.bench.mjs --misses` also lists what went wrong.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { loadRules } from "../dist/classify/load-rules.js";
import { loadConfig } from "../dist/config/load.js";
import { createFailureDescriber } from "../dist/intake/failure.js";
import { createRedact } from "../dist/intake/redact.js";

const config = loadConfig(undefined, {});
const describe = createFailureDescriber(config, createRedact(config), loadRules(config));
const readCases = (name) => parse(readFileSync(new URL(`cases/${name}.yaml`, import.meta.url), "utf8"));
const showMiss = process.argv.includes("--misses") ? console.log : () => {};

/** With Wilson's 95% interval. */
function share(items, holds) {
  const [hits, count, z] = [items.filter(holds).length, items.length, 1.96];
  const spread = z * Math.sqrt((hits * (count - hits)) / count + z ** 2 / 4);
  const [low, high] = [-spread, spread].map((offset) => (hits + z ** 2 / 2 + offset) / (count + z ** 2));
  const percent = (value) => `${Math.round(100 * value)}%`;
  return `${hits} of ${count}, ${percent(hits / count)} (${percent(low)} to ${percent(high)})`;
}

const messages = Object.entries(readCases("classes")).flatMap(([right, cases]) =>
  cases.map(([tool, message]) => ({ right, message, given: describe(tool, "", { message }).errorClass })),
);
const isRight = ({ right, given }) => right === given;
for (const { right, given, message } of messages.filter((item) => !isRight(item))) {
  showMiss(`  ${right} taken for ${given}: ${JSON.stringify(message)}`);
}
const bugs = messages.filter(({ right }) => right === "Unknown");
const expected = messages.filter(({ right }) => right !== "Unknown");
console.log(`Classed right: ${share(messages, isRight)}`);
console.log(`Bugs seen as Unknown: ${share(bugs, isRight)}`);
console.log(`Expected errors left as Unknown: ${share(expected, ({ given }) => given === "Unknown")}`);

const causes = readCases("groups").map((wordings) => ({
  wordings,
  fingerprints: new Set(wordings.map((message) => describe("tool", "", { message }).fingerprint)),
}));
const isSplit = ({ fingerprints }) => fingerprints.size > 1;
const isMerged = (cause) =>
  causes.some((other) => other !== cause && [...other.fingerprints].some((print) => cause.fingerprints.has(print)));
for (const { wordings } of causes.filter(isSplit)) showMiss(`  split: ${JSON.stringify(wordings)}`);
for (const { wordings } of causes.filter(isMerged)) showMiss(`  merged: ${JSON.stringify(wordings)}`);
console.log(
  `Causes with exactly one group of their own: ${share(causes, (cause) => !isSplit(cause) && !isMerged(cause))}`,
);
console.log(`Causes split over several groups: ${share(causes, isSplit)}`);
console.log(`Causes that share a group with another: ${share(causes, isMerged)}`);
