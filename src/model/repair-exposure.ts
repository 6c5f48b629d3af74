import { z } from "zod";
import { conditionSchema } from "./repair-slice.ts";

const countsSchema = z.object({ calls: z.number(), failures: z.number() });
export type Counts = z.infer<typeof countsSchema>;

export const rateOf = ({ calls, failures }: Counts): number => failures / Math.max(1, calls);

/** What a call can do in place of showing the fault, and still not work. `unknown` and `expected` are other errors. */
export const SYMPTOMS = ["hidden", "reclassed", "unknown", "expected", "empty"] as const;
export type Symptom = (typeof SYMPTOMS)[number];

const backgroundSchema = z.object({
  /** Those in the slice that did not show the fault. */
  calls: z.number(),
  /** The share of such calls that failed in each known way, by its key. */
  rates: z.record(z.string(), z.number()),
  /** The share that failed in a way not seen before, by symptom. */
  newRates: z.record(z.string(), z.number()),
  hasResultSizes: z.boolean(),
});
/** How the calls failed, apart from the fault, before anyone tried to fix it. */
export type Background = z.infer<typeof backgroundSchema>;

/** What a fix is measured against. It is stored, because a wait can outlast the single calls that it is read from. */
export const exposureSchema = z.object({
  /** The episode's calls when this was read. A change means that some came late or were erased. */
  measuredOnCalls: z.number(),
  slice: z.array(conditionSchema),
  /** Those that the fault showed on. */
  models: z.array(z.string()),
  /** In the slice, on the versions and models that failed. `sessions` are those that were hit. */
  episode: countsSchema.extend({ sessions: z.number(), allSessions: z.number() }),
  usual: countsSchema,
  outsideSlice: z.object({ episode: countsSchema, usual: countsSchema }),
  /** Null when only totals were left to read. */
  background: backgroundSchema.nullable(),
});
export type Exposure = z.infer<typeof exposureSchema>;
