import { z } from "zod";
import { wilsonInterval } from "./proportion.ts";

/** With fewer calls, one failure more or less moves the share by over 1%, which is the whole of two nines. */
const MIN_CALLS_FOR_ESTIMATE = 100;

export const ninesSchema = z.object({
  nines: z.number().describe("-log10 of the share of calls that failed as Unknown, or ninesLow when ninesIsBound"),
  ninesIsBound: z.boolean().describe("The sample only supports 'at least this many'"),
  ninesLow: z.number().describe("Lower end of the 95% interval"),
  ninesHigh: z.number().nullable().describe("Upper end of the 95% interval; null when no call failed"),
});
export type Nines = z.infer<typeof ninesSchema>;

export function ninesOf(failures: number, calls: number): Nines {
  const { low, high } = wilsonInterval(failures, calls);
  const ninesIsBound = failures === 0 || calls < MIN_CALLS_FOR_ESTIMATE;
  const ninesLow = toNines(high);
  return {
    nines: ninesIsBound ? ninesLow : toNines(failures / calls),
    ninesIsBound,
    ninesLow,
    ninesHigh: failures === 0 ? null : toNines(low),
  };
}

function toNines(share: number): number {
  return Math.round(100 * Math.log10(1 / share)) / 100;
}

/** "2.3", or "≥ 1.8" for a bound, which is rounded down so that it stays true. */
export function formatNines({ nines, ninesIsBound }: Pick<Nines, "nines" | "ninesIsBound">): string {
  return ninesIsBound ? `≥ ${(Math.floor(nines * 10) / 10).toFixed(1)}` : nines.toFixed(1);
}
