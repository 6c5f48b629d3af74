import { z } from "zod";

export const serverSettings = {
  publicUrl: z
    .url({ protocol: /^https?$/ })
    .transform((url) => url.replace(/\/+$/, ""))
    .optional()
    .describe("Where people reach this service, for links in messages and issues"),
  logLevel: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
};

export const serverEnvironment: Record<string, string> = { PUBLIC_URL: "publicUrl", LOG_LEVEL: "logLevel" };
