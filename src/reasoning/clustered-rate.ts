import { z } from "zod";
import { type Moments, squaredResiduals } from "../insights/estimate.ts";
import { wilsonInterval } from "../shared/proportion.ts";

export const rateSchema = z
  .object({ rate: z.number().nullable().describe("Null with nothing to measure"), low: z.number(), high: z.number() })
  .describe("A share with its 95% interval, which allows for the calls of one session being alike");
export type Rate = z.infer<typeof rateSchema>;

/**
 * A session that loses its reasoning or its cache does so in call after call, so its calls are not separate
 * evidence. The interval is Wilson's, for as many independent trials as would vary as much as the sessions do.
 */
export function clusteredRate(moments: Moments, calls: number): Rate {
  const { units: sessions, y: hits, x: trials } = moments;
  if (trials === 0) return { rate: null, low: 0, high: 1 };
  const rate = hits / trials;
  const variance = (squaredResiduals(moments) / trials ** 2) * (sessions / (sessions - 1));
  const isMeasurable = sessions > 1 && hits > 0 && hits < trials;
  const effective = isMeasurable ? Math.min(calls, (rate * (1 - rate)) / variance) : sessions;
  return { rate, ...wilsonInterval(rate * effective, effective) };
}
