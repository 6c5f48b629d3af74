import { gammaln, sum } from "simple-statistics";

/** A false warning casts doubt on a sound experiment, so it is held to one in a thousand. */
const FALSE_WARNING_RATE = 0.001;
/** The strength of the prior, in units. It favours slips of a few percent, which is what faulty assignment gives. */
const PRIOR_UNITS = 100;

/**
 * Whether the units are split otherwise than intended. The test is a Dirichlet-multinomial Bayes factor, which is a
 * martingale while the split is right, so it too may be looked at any number of times (Lindon and Malek).
 */
export function isSampleRatioMismatch(variants: readonly { units: number; expectedShare: number }[]): boolean {
  if (variants.some(({ units, expectedShare }) => units > 0 && expectedShare === 0)) return true;
  const planned = variants.filter(({ expectedShare }) => expectedShare > 0);
  const total = sum(planned.map(({ units }) => units));
  const terms = planned.map(({ units, expectedShare }) => {
    const prior = PRIOR_UNITS * expectedShare;
    return gammaln(prior + units) - gammaln(prior) - units * Math.log(expectedShare);
  });
  return gammaln(PRIOR_UNITS) - gammaln(PRIOR_UNITS + total) + sum(terms) > -Math.log(FALSE_WARNING_RATE);
}
