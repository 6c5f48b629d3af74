// How often an experiment that changes nothing ever shows a significant change, when someone looks again and again.

import { anyNumberOfLooks, compareArms, oneLook } from "../dist/insights/experiments/compare-arms.js";
import { isSampleRatioMismatch } from "../dist/insights/experiments/sample-ratio.js";
import { METRIC_NAMES } from "../dist/model/experiment.js";
import { momentsOf, NO_MOMENTS } from "../dist/shared/estimate.js";
import { Random } from "../dist/simulate/random.js";

const RUNS = Number(process.env.RUNS ?? 200);
const UNITS = 10_000;
const UNITS_BETWEEN_LOOKS = 100;
const SCENARIOS = [
  { name: "even split", share: 0.5, spread: 1 },
  { name: "90/10 split", share: 0.1, spread: 1 },
  { name: "even split, very heavy users", share: 0.5, spread: 2 },
  { name: "90/10 split, very heavy users", share: 0.1, spread: 2 },
];

/** One user's numerator and denominator for each metric. Users differ in size, and in how often things go wrong. */
function user(random, spread) {
  const calls = Math.min(2000, Math.ceil(6 * random.logNormal(0.8 * spread)));
  const luck = random.logNormal(1.1 * spread);
  const failures = Math.min(calls, random.poisson(calls * Math.min(0.9, 0.04 * luck)));
  const tokens = 3000 * calls * random.logNormal(0.5 * spread);
  const lines = random.uniform() < 0.5 ? 5 * calls : 0;
  return {
    tool_error_rate: [failures, calls],
    unknown_error_rate: [random.uniform() < 0.003 ? failures : 0, calls],
    keep_rate: [random.uniform() < 0.15 ? 0 : lines * Math.sqrt(random.uniform()), lines],
    satisfaction: [Number(random.uniform() < 0.85), 1],
    cost: [tokens * 1e-6 * random.logNormal(0.5), 1],
    tokens: [tokens, 1],
    latency: [calls * 900 * random.logNormal(spread), 1],
    tool_calls: [calls, 1],
    cache_hit_rate: [tokens * random.uniform() ** 0.2, tokens],
  };
}

function run({ name, share, spread }, seed) {
  const random = new Random(name, seed);
  const arms = ["control", "treatment"].map((variant) => ({
    variant,
    units: 0,
    metrics: Object.fromEntries(METRIC_NAMES.map((metric) => [metric, NO_MOMENTS])),
  }));
  const seen = { sequential: false, fixed: false, mismatch: false };
  const showsChange = (quantile) => compareArms(...arms, quantile).some(({ significant }) => significant);
  for (let unit = 1; unit <= UNITS; unit++) {
    const arm = arms[Number(random.uniform() < share)];
    const values = user(random, spread);
    arm.units++;
    for (const metric of METRIC_NAMES) arm.metrics[metric] = momentsOf([values[metric]], arm.metrics[metric]);
    if (unit % UNITS_BETWEEN_LOOKS > 0) continue;
    seen.sequential ||= showsChange(anyNumberOfLooks(1));
    seen.fixed ||= showsChange(oneLook);
    seen.mismatch ||= isSampleRatioMismatch(
      arms.map(({ units }, n) => ({ units, expectedShare: n ? share : 1 - share })),
    );
  }
  return seen;
}

console.log(`${RUNS} A/A tests each, of ${UNITS} users and 9 metrics, looked at after every ${UNITS_BETWEEN_LOOKS}`);
for (const scenario of SCENARIOS) {
  const runs = Array.from({ length: RUNS }, (_, seed) => run(scenario, seed));
  const rate = (what) => runs.filter((seen) => seen[what]).length / RUNS;
  const percent = (what) => `${(100 * rate(what)).toFixed(1)}%`;
  console.log(
    `${scenario.name}: ${percent("sequential")} false wins (plain 95% intervals: ${percent("fixed")}); ` +
      `${percent("mismatch")} false sample-ratio warnings`,
  );
  if (rate("sequential") > 0.05) process.exitCode = 1;
}
