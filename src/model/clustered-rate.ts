import { z } from "zod";
import { clusteredShare, type Moments } from "../shared/estimate.ts";

export const rateSchema = z
  .object({ rate: z.number().nullable().describe("Null with nothing to measure"), low: z.number(), high: z.number() })
  .describe("A share with its 95% interval, which allows for the calls of one session being alike");
export type Rate = z.infer<typeof rateSchema>;

/** A session that loses its reasoning or its cache does so in call after call, so its calls are not separate evidence. */
export function clusteredRate(moments: Moments, calls: number): Rate {
  const { value, low, high } = clusteredShare(moments, calls);
  return { rate: value, low, high };
}
