import { z } from "zod";
import { commonFields } from "./common.ts";

export const deploySchema = z
  .strictObject({
    type: z.literal("deploy"),
    ...commonFields,
    description: z.string().max(1000).optional().describe("What changed"),
    url: z
      .url({ protocol: /^https?$/ })
      .max(2000)
      .optional()
      .describe("A link to the release"),
  })
  .describe("Marks the release of a `harnessVersion`");
export type Deploy = z.infer<typeof deploySchema>;
