import { z } from "zod";

export const estimateSchema = z.object({
  value: z.number().nullable().describe("Null when there is nothing to measure"),
  low: z.number().describe("Lower end of the 95% interval"),
  high: z.number(),
  of: z.number().describe("The sample size: how many calls, lines, messages or turns the share is of"),
});
/** A share between 0 and 1. */
export type Estimate = z.infer<typeof estimateSchema>;
