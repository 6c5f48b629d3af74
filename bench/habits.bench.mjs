// Alerts on series whose rates burst as a matter of course, and whether a real rise on them is still caught.
// The series are made up. Arguments: [SEED...]
import { MINUTE_KINDS } from "../dist/alerts/minute-detectors.js";
import { alertSettings, detectionSettingsOf } from "../dist/alerts/settings.js";
import { newEngineState, openProblems, settle } from "../dist/detect/engine.js";
import { Random } from "../dist/simulate/random.js";

const [MINUTE_MS, HOUR, DAY] = [60_000, 60, 1440];
const [START, DAYS, WARM_UP_DAYS] = [Date.UTC(2026, 2, 2), 14, 2];
const [CALLS_A_MINUTE, CALM_RATE, MAX_RATE] = [20, 0.01, 0.6];
const RISE = { minutes: 4 * HOUR, addedRate: 0.25, graceMinutes: 30 };

/** Bursts at random times. Each has a height, in times the calm rate, and a length in minutes. */
const bursts = (perDay, heightOf, lengthOf) => (random) => {
  const factors = new Float64Array(DAYS * DAY).fill(1);
  for (
    let start = random.exponential(DAY / perDay);
    start < factors.length;
    start += random.exponential(DAY / perDay)
  ) {
    factors.fill(heightOf(random), start, start + lengthOf(random));
  }
  return factors;
};
const byMinute = (factorOf) => (random) =>
  Float64Array.from({ length: DAYS * DAY }, (_, minute) => factorOf(minute, random));
const inSteps = (factorOf) => (random) => {
  const steps = Array.from({ length: (DAYS * DAY) / 5 }, () => factorOf(random));
  return byMinute((minute) => steps[Math.floor(minute / 5)])(random);
};

const SHAPES = {
  "20-minute bursts, 15 a day": bursts(
    15,
    () => 25,
    (random) => 20 * random.logNormal(0.3),
  ),
  "5-minute spikes of any height, 12 a day": bursts(
    12,
    (random) => 1 + 10 * random.logNormal(1),
    () => 5,
  ),
  "any height and length, 6 a day": bursts(
    6,
    (random) => 1 + 8 * random.logNormal(0.7),
    (random) => 15 * random.logNormal(0.8),
  ),
  "10-minute spikes, 1 a day": bursts(
    1,
    (random) => 20 * random.logNormal(0.4),
    () => 10,
  ),
  "a spike every hour": byMinute((minute) => (minute % HOUR < 5 ? 20 : 1)),
  "a nightly job": byMinute((minute) => (minute % DAY >= 3 * HOUR && minute % DAY < 3.5 * HOUR ? 15 : 1)),
  "another rate every 5 minutes": inSteps((random) => 2 * random.logNormal(0.9)),
  steady: byMinute(() => 1),
};

/** The minutes at which alerts fired. */
function detect(rateOf, random) {
  const minutes = new Map();
  for (let minute = 0; minute < DAYS * DAY; minute++) {
    const failures = [];
    for (let call = 0; call < CALLS_A_MINUTE; call++) {
      const session = Math.floor(minute / 5) * CALLS_A_MINUTE + call;
      if (random.uniform() < rateOf(minute)) failures.push({ errorClass: "Timeout", groupId: "", session, count: 1 });
    }
    const start = START + minute * MINUTE_MS;
    minutes.set(start, { start, pairs: [{ tool: "t", model: "m", calls: CALLS_A_MINUTE, failures }], latencies: [] });
  }
  const state = newEngineState(START);
  const kinds = MINUTE_KINDS.filter(({ name }) => name === "error_rate_anomaly");
  const settings = detectionSettingsOf({ detection: alertSettings.detection.parse({}), expectedClasses: {} });
  const traffic = [{ service: "s", environment: "e", minutes }];
  const ended = settle(state, { to: START + DAYS * DAY * MINUTE_MS, traffic, kinds, settings, downtime: [] });
  return [...ended, ...openProblems(state, kinds)].map(({ firedAt }) => (firedAt - START) / MINUTE_MS);
}

const seeds = process.argv.length > 2 ? process.argv.slice(2) : [1, 2, 3, 4, 5];
const weeks = (seeds.length * (DAYS - WARM_UP_DAYS)) / 7;
const rows = Object.entries(SHAPES).map(([shape, factorsOf]) => {
  const row = { shape, others: 0, delays: [] };
  for (const seed of seeds) {
    const random = new Random(seed, shape);
    const factors = factorsOf(random);
    const from = Math.floor((4 + 9 * random.uniform()) * DAY);
    const isUp = (minute, grace = 0) => minute >= from && minute < from + RISE.minutes + grace;
    const rateOf = (minute) => Math.min(MAX_RATE, CALM_RATE * factors[minute]) + (isUp(minute) ? RISE.addedRate : 0);
    const fired = detect(rateOf, random).filter((minute) => minute >= WARM_UP_DAYS * DAY);
    const own = fired.filter((minute) => isUp(minute, RISE.graceMinutes));
    row.others += fired.length - own.length;
    if (own.length > 0) row.delays.push(Math.min(...own) - from);
  }
  return row;
});

console.log("| Series | Other alerts a week | Rises caught | Median delay |\n|---|---|---|---|");
const all = { shape: "All", others: 0, delays: rows.flatMap(({ delays }) => delays) };
for (const { others } of rows) all.others += others / rows.length;
for (const { shape, others, delays } of [...rows, all]) {
  const rises = shape === "All" ? rows.length * seeds.length : seeds.length;
  const delay = delays.toSorted((a, b) => a - b)[delays.length >> 1];
  console.log(`| ${shape} | ${(others / weeks).toFixed(1)} | ${delays.length} of ${rises} | ${delay} min |`);
}
