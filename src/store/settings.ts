import { z } from "zod";

export const storeSettings = {
  store: z
    .strictObject({
      memoryLimitMb: z.int().min(256).default(768).describe("The most memory that the embedded ClickHouse may use"),
      queueLimitMb: z.int().min(1).default(64).describe("Events waiting to be written; past this, callers get 429"),
    })
    .prefault({}),
  retention: z
    .strictObject({
      rawDays: z.int().min(1).max(3650).default(30).describe("Days from arrival that single events are kept"),
      rollupMonths: z.int().min(1).max(120).default(13).describe("Months from arrival that totals are kept"),
    })
    .refine(({ rawDays, rollupMonths }) => rollupMonths * 31 >= rawDays, {
      error: "rollupMonths must cover at least rawDays",
    })
    .prefault({}),
};
