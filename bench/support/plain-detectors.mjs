// What a team might write in place of toolnines. Each method tests every tool, model and class every five minutes.
import { evidenceOfRise } from "../../dist/detect/evidence.js";
import { entryOf, pairKey } from "../../dist/shared/maps.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../dist/shared/time.js";

const STEP_MS = 5 * MINUTE_MS;
const [HOUR, DAY] = [HOUR_MS / STEP_MS, DAY_MS / STEP_MS];
/** Without a floor, one failure in a quiet window would alert, which nobody would leave switched on. */
const MIN_FAILURES = 3;

/** Calls and failures in each step, for each tool and model. */
export class SeriesCounts {
  calls = 0;
  pairs = new Map();

  constructor({ from, to }) {
    this.from = from;
    this.steps = (to - from) / STEP_MS;
  }

  add({ time, tool, model, error }) {
    const step = Math.floor((Date.parse(time) - this.from) / STEP_MS);
    const zeros = () => new Uint32Array(this.steps);
    const pair = entryOf(this.pairs, pairKey(tool, model), () => ({ tool, model, calls: zeros(), classes: new Map() }));
    this.calls += 1;
    pair.calls[step] += 1;
    if (error) entryOf(pair.classes, error.class ?? "Unknown", zeros)[step] += 1;
  }
}

/** Gives the sum of the values in the `length` steps before `end`. */
function windowSums(values) {
  const totals = [0];
  for (const value of values) totals.push(totals.at(-1) + value);
  return (end, length) => totals[Math.max(0, end)] - totals[Math.max(0, end - length)];
}

/** A series alerts when its test fails, and again only after it has passed for an hour. */
function alertsOf(counts, testFor) {
  const alerts = [];
  for (const { tool, model, calls, classes } of counts.pairs.values()) {
    for (const [errorClass, failures] of classes) {
      const isHigh = testFor(windowSums(failures), windowSums(calls), counts.steps);
      let lastHigh = 0;
      for (let end = DAY; end <= counts.steps; end++) {
        if (!isHigh(end)) continue;
        if (end - lastHigh > HOUR) alerts.push({ tool, model, errorClass, firedAt: counts.from + end * STEP_MS });
        lastHigh = end;
      }
    }
  }
  return alerts;
}

/** The last 15 minutes' rate is over three standard deviations above the mean of such rates in the day before. */
export function threeSigma(counts) {
  const length = 3;
  return alertsOf(counts, (failures, calls, steps) => {
    const rates = Array.from(
      { length: steps + 1 },
      (_, end) => failures(end, length) / Math.max(1, calls(end, length)),
    );
    const windows = windowSums(rates.map((_, end) => Number(calls(end, length) > 0)));
    const [sums, squares] = [windowSums(rates), windowSums(rates.map((rate) => rate ** 2))];
    return (end) => {
      const meanOf = (values) => values(end - length, DAY) / windows(end - length, DAY);
      const deviation = Math.sqrt(Math.max(0, meanOf(squares) - meanOf(sums) ** 2));
      return failures(end, length) >= MIN_FAILURES && rates[end] > meanOf(sums) + 3 * deviation;
    };
  });
}

/** The last hour's failures against the rate of the week before, by a Poisson likelihood ratio of 1,000 to 1. */
export function countTest(counts) {
  return alertsOf(counts, (failures, calls) => (end) => {
    const usualRate = (failures(end - HOUR, 7 * DAY) + 0.5) / (calls(end - HOUR, 7 * DAY) + 1);
    const tally = { failures: failures(end, HOUR), expected: usualRate * calls(end, HOUR) };
    return tally.failures >= MIN_FAILURES && evidenceOfRise(tally) >= Math.log(1000);
  });
}
