import { z } from "zod";
import type { SettingsOf } from "../shared/settings.ts";

export const storeSettings = {
  store: z
    .strictObject({
      clickhouseUrl: z
        .url({ protocol: /^https?$/, error: "expected a URL such as https://user@clickhouse.example:8443/toolnines" })
        .optional()
        .describe(
          "A ClickHouse server's HTTP interface, in place of the embedded store. The path names the database, or else it is `toolnines`.",
        ),
      clickhousePassword: z
        .string()
        .optional()
        .describe("Used in place of a password in the URL, where it must be percent-encoded"),
      clickhouseCaFile: z
        .string()
        .optional()
        .describe("PEM file of the authority that signed the server's certificate"),
      memoryLimitMb: z
        .int()
        .min(256)
        .default(768)
        .describe("The most memory that the embedded ClickHouse may use; Node's own comes on top"),
      queueLimitMb: z.int().min(1).default(64).describe("Events waiting to be written; past this, callers get 429"),
    })
    .prefault({}),
  retention: z
    .strictObject({
      rawDays: z.int().min(1).max(3650).default(30).describe("Whole UTC days from arrival that single events are kept"),
      rollupMonths: z.int().min(1).max(120).default(13).describe("Months from arrival that totals are kept"),
    })
    .refine(({ rawDays, rollupMonths }) => rollupMonths * 31 >= rawDays, {
      error: "rollupMonths must cover at least rawDays",
    })
    .prefault({}),
};
export type StoreSettings = SettingsOf<typeof storeSettings>;

export const storeEnvironment: Record<string, string> = {
  CLICKHOUSE_URL: "store.clickhouseUrl",
  CLICKHOUSE_PASSWORD: "store.clickhousePassword",
  CLICKHOUSE_CA_FILE: "store.clickhouseCaFile",
};
